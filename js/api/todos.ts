import { homedir } from "node:os";
import type * as Api from "../../index.d.ts";
import { loadAddon } from "../addon/load.ts";
import type { NativeTodos, Outcome } from "../addon/types.ts";
import { Finder, settle } from "./repository.ts";

export class TodoRepository extends Finder<Api.TodoItem> implements Api.TodoRepository {
  readonly #native: NativeTodos;
  readonly #onEvent: Api.DomainEventListener | undefined;

  constructor({ sessionId, parentSessionId, home = homedir(), onEvent }: Api.TodoOptions) {
    super();
    const session = JSON.stringify({ id: sessionId, parentSessionId });
    this.#native = new (loadAddon().NativeTodos)(home, session);
    this.#onEvent = onEvent;
  }

  all(): Promise<Api.TodoItem[]> {
    return this.#run({ action: "list" });
  }

  getOneById(id: string): Promise<Api.TodoItem | undefined> {
    return this.findOneBy((item) => item.id === id);
  }

  add({ text, status }: Api.NewTodo): Promise<Api.TodoItem> {
    return this.#run({ action: "instantiate", item: text, status });
  }

  update(id: string, { text, status }: Partial<Api.NewTodo>): Promise<Api.TodoItem> {
    return this.#run({ action: "update", id, text, status });
  }

  delete(id: string): Promise<Api.TodoItem> {
    return this.#run({ action: "remove", id });
  }

  async clear(): Promise<void> {
    await this.#run({ action: "clear" });
  }

  callTool<Data>(args: object): Promise<Outcome<Data>> {
    return settle(this.#native.callTool(JSON.stringify(args)), this.#onEvent);
  }

  async #run<Data>(args: object): Promise<Data> {
    return (await this.callTool<Data>(args)).data;
  }
}
