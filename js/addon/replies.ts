import type { ErrorKind } from "../../index.d.ts";
import { bosunError } from "./load.ts";

/** What a native state machine answers a command with. One that fails may have effects all the same. */
export interface Answered {
  result: unknown;
  error: { kind: ErrorKind; message: string } | null;
}

/** Takes the replies of a native state machine in the order of its commands, which its promises may not keep. */
export class Replies<Reply extends Answered> {
  last: Promise<unknown> = Promise.resolve();

  /** Has `apply` bring about the effects of the reply in its turn, and then gives its result. */
  take<Result>(pending: Promise<string>, apply: (reply: Reply) => void): Promise<Result> {
    const result = Promise.allSettled([this.last, pending]).then(async () => {
      const reply: Reply = JSON.parse(await pending);
      apply(reply);
      if (reply.error) {
        throw bosunError(reply.error.kind, reply.error.message);
      }
      return reply.result as Result;
    });
    this.last = result;
    return result;
  }
}
