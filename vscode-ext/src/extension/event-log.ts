// The open chat's events, from which a panel that has just loaded is drawn.

import type { EventKind } from "../common/protocol.generated";
import { LIVE_OUTPUT_CHARS } from "../common/transcript";

export class EventLog {
  readonly events: EventKind[] = [];
  private readonly results = new Map<number, string>();

  /** Returns the event as the panel gets it: without a call's bulky arguments and result. */
  add(event: EventKind): EventKind {
    if (event.type === "callStarted") event = { ...event, arguments: {} };
    if (event.type === "callEnded") {
      this.results.set(event.call, event.result);
      event = { ...event, result: "" };
    }
    const last = this.events.at(-1);
    if ((event.type === "text" || event.type === "reasoning") && last?.type === event.type) {
      this.events[this.events.length - 1] = { ...event, text: last.text + event.text };
    } else if (event.type === "callOutput" && last?.type === event.type && last.call === event.call) {
      this.events[this.events.length - 1] = { ...event, text: (last.text + event.text).slice(-LIVE_OUTPUT_CHARS) };
    } else {
      this.events.push(event);
    }
    return event;
  }

  resultOf(call: number): string {
    return this.results.get(call) ?? "The call was stopped before it had a result.";
  }
}
