export class Emitter<T = void> {
  private readonly listeners: ((value: T) => void)[] = [];

  readonly event = (listener: (value: T) => void): void => void this.listeners.push(listener);

  fire(value: T): void {
    for (const listener of this.listeners) listener(value);
  }
}
