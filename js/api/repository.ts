import type * as Api from "../../index.d.ts";
import { bosunError } from "../addon/load.ts";
import type { Outcome } from "../addon/types.ts";

/** The reading half of a repository, from `all` alone. */
export abstract class Finder<T> {
  abstract all(): Promise<T[]>;
  abstract getOneById(id: string): Promise<T | undefined>;

  async findBy(predicate: (item: T) => boolean): Promise<T[]> {
    return (await this.all()).filter(predicate);
  }

  async findOneBy(predicate: (item: T) => boolean): Promise<T | undefined> {
    return (await this.all()).find(predicate);
  }

  async getOneByIdOrFail(id: string): Promise<T> {
    const item = await this.getOneById(id);
    if (item === undefined) {
      throw bosunError("not_found", `Nothing has the id ${JSON.stringify(id)}.`);
    }
    return item;
  }
}

/** Waits for a native outcome, and passes its events on. */
export async function settle<Data>(
  pending: Promise<string>,
  onEvent: Api.DomainEventListener | undefined,
): Promise<Outcome<Data>> {
  const outcome: Outcome<Data> = JSON.parse(await pending);
  for (const { name, payload } of outcome.events) {
    try {
      onEvent?.(name, payload);
    } catch (error) {
      // The write is done, so the caller must not be told that it failed.
      process.emitWarning(`A listener for ${name} threw: ${error}`);
    }
  }
  return outcome;
}
