// The open chat's events, from which a panel that has just loaded is drawn.

import type { CallPath } from "../common/channel";
import type { EventKind } from "../common/protocol.generated";
import { LIVE_OUTPUT_CHARS } from "../common/transcript";

export class EventLog {
  readonly events: EventKind[] = [];
  private readonly results = new Map<string, string>();

  /** Returns the event as the panel gets it: without a call's bulky arguments and result. */
  add(whole: EventKind): EventKind {
    const event = this.lighten(whole, []);
    const last = this.events.at(-1);
    const both = last && merged(last, event);
    if (both) this.events[this.events.length - 1] = both;
    else this.events.push(event);
    return event;
  }

  resultOf(call: CallPath): string {
    return this.results.get(call.join()) ?? "The call was stopped before it had a result.";
  }

  private lighten(event: EventKind, within: CallPath): EventKind {
    if (event.type === "subagent") return { ...event, event: this.lighten(event.event, [...within, event.call]) };
    if (event.type === "callStarted") return { ...event, arguments: {} };
    if (event.type !== "callEnded") return event;
    this.results.set([...within, event.call].join(), event.result);
    return { ...event, result: "" };
  }
}

/** One event in place of two, if the second only adds text to the first or replaces it. */
function merged(last: EventKind, event: EventKind): EventKind | undefined {
  if (event.type === "goal" && last.type === event.type) return event;
  if ((event.type === "text" || event.type === "reasoning") && last.type === event.type) {
    return { ...event, text: last.text + event.text };
  }
  if (event.type === "callOutput" && last.type === event.type && last.call === event.call) {
    return { ...event, text: (last.text + event.text).slice(-LIVE_OUTPUT_CHARS) };
  }
  if (event.type === "subagent" && last.type === event.type && last.call === event.call) {
    const inner = merged(last.event, event.event);
    return inner && { ...event, event: inner };
  }
  return undefined;
}
