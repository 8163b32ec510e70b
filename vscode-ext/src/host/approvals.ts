// Shows each `_helve/approve` request as a card, and sends the user's decision as its answer.

import type { Approval } from "../common/channel";
import type { Answer, ApprovalId, Approve } from "../common/protocol.generated";
import { Emitter } from "./emitter";
import type { HelveClient } from "./helve-client";
import type { PanelLink } from "./panel-link";

type Remember = Extract<Answer, { decision: "remember" }>;

interface Waiting {
  request: Approve;
  respond: (answer: Answer) => void;
  /** The answer to the request that this one repeats. */
  refused?: Remember;
}

export class Approvals {
  private readonly changed = new Emitter<Approval[]>();
  private readonly waiting = new Map<ApprovalId, Waiting>();
  /** Helve asks again if it will not keep a rule, and what the user has typed must then still be there. */
  private lastKept?: { request: Approve; answer: Remember };

  readonly onDidChange = this.changed.event;

  constructor(
    helve: HelveClient,
    private readonly link: PanelLink,
  ) {
    helve.handle("_helve/approve", (request, signal) => this.ask(request, signal));
    helve.onDidDisconnect(() => {
      for (const id of [...this.waiting.keys()]) this.withdraw(id);
    });
  }

  decide(id: ApprovalId, answer: Answer): Promise<void> {
    this.take(id)?.(answer);
    return Promise.resolve();
  }

  protected get requests(): Approve[] {
    return [...this.waiting.values()].map(({ request }) => request);
  }

  /** A host with an editor opens the diff here. */
  protected opened?(request: Approve, editedText?: string): void;

  protected withdraw(id: ApprovalId): void {
    // Helve ignores this answer, but a request must have one.
    this.take(id)?.({ decision: "reject", reason: "" });
  }

  /** Removes the card. Returns the function that answers its request, unless it was gone already. */
  protected take(id: ApprovalId): ((answer: Answer) => void) | undefined {
    const respond = this.waiting.get(id)?.respond;
    if (this.waiting.delete(id)) this.publish();
    return respond;
  }

  protected describe(request: Approve): Approval {
    const { id, job, sessionId, caller, title, caution, command, plan, choices, isSecret, offer } = request;
    const refusedRule = this.waiting.get(id)?.refused?.rule ?? null;
    return {
      id,
      job,
      sessionId,
      caller,
      title,
      caution,
      command,
      plan,
      choices,
      isSecret,
      offer,
      refusedRule,
      diff: "none",
    };
  }

  protected publish(): void {
    const approvals = this.requests.map((request) => this.describe(request));
    this.link.setState({ approvals });
    this.changed.fire(approvals);
  }

  private ask(request: Approve, signal: AbortSignal): Promise<Answer> {
    const refused = this.lastKept && repeats(request, this.lastKept.request) ? this.lastKept.answer : undefined;
    return new Promise((resolve) => {
      const respond = (answer: Answer): void => {
        this.lastKept = answer.decision === "remember" ? { request, answer } : undefined;
        resolve(answer);
      };
      this.waiting.set(request.id, { request, respond, refused });
      if (signal.aborted) return this.withdraw(request.id);
      signal.addEventListener("abort", () => this.withdraw(request.id));
      this.opened?.(request, refused?.text ?? undefined);
      this.publish();
    });
  }
}

/** `answer` accepts a change, and this makes it accept `text` for the file instead. */
export function withText(answer: Answer, text: string): Answer {
  return answer.decision === "remember" ? { ...answer, text } : { decision: "amend", text };
}

function repeats(request: Approve, earlier: Approve): boolean {
  const subject = ({ job, title, command, review }: Approve): string => JSON.stringify([job, title, command, review]);
  return subject(request) === subject(earlier);
}
