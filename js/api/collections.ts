import { homedir } from "node:os";
import { resolve } from "node:path";
import type * as Api from "../../index.d.ts";
import { loadAddon, throwIfCancelled } from "../addon/load.ts";
import type { CollectionKind, NativeCollection, Outcome } from "../addon/types.ts";
import { Finder, settle } from "./repository.ts";

type Detail = "brief" | "whole";

/** Where native code starts to look for the project. */
export function placeOf({ cwd = ".", backlogDir }: Api.ProjectOptions): string {
  return JSON.stringify({
    cwd: resolve(cwd),
    home: homedir(),
    backlogDir: backlogDir ?? process.env.BACKLOG_BASE_DIR,
  });
}

/** What the docs and the backlog have in common, which is nearly all. */
export class Collection<Item, Draft extends object, Query extends object> extends Finder<Item> {
  readonly #kind: CollectionKind;
  readonly #place: string;
  #native: NativeCollection | undefined;
  readonly #onEvent: Api.DomainEventListener | undefined;

  constructor(kind: CollectionKind, options: Api.ProjectOptions) {
    super();
    this.#kind = kind;
    this.#place = placeOf(options);
    this.#onEvent = options.onEvent;
  }

  async all(): Promise<Item[]> {
    return (await this.ask<Api.Page<Item>>({ list: {} })).items;
  }

  getOneById(code: string): Promise<Item | undefined> {
    return this.getOneByIdOrFail(code).catch((error: Api.BosunError) =>
      error.kind === "not_found" ? undefined : Promise.reject(error),
    );
  }

  override getOneByIdOrFail(code: string): Promise<Item> {
    return this.ask({ get: code });
  }

  listBy(query?: Query): Promise<Api.Page<Api.Brief<Item>>> {
    return this.ask({ list: query ?? {} }, "brief");
  }

  search(words: string, query?: Query): Promise<Api.Page<Api.Hit<Item>>> {
    return this.ask({ search: [words, { limit: 10, ...query }] }, "brief");
  }

  add(item: Draft): Promise<Item> {
    return this.ask({ create: item });
  }

  update(code: string, patch: Api.Patch<Draft>): Promise<Item> {
    return this.ask({ update: [code, { fields: withNulls(patch) }] });
  }

  updateBody(code: string, edit: Api.BodyEdit): Promise<Item> {
    return this.ask({ update: [code, { body: edit }] });
  }

  updateMetadata(code: string, metadata: Record<string, unknown>): Promise<Item> {
    return this.ask({ update: [code, { metadata }] });
  }

  delete(code: string): Promise<Item> {
    return this.ask({ remove: code });
  }

  async check(): Promise<Api.Health> {
    return JSON.parse(await this.native.check());
  }

  async callTool<Data>(args: object, signal?: AbortSignal): Promise<Outcome<Data>> {
    throwIfCancelled(signal);
    const stop = (): void => this.native.stopPublishing();
    signal?.addEventListener("abort", stop);
    try {
      return await settle(this.native.callTool(JSON.stringify(args)), this.#onEvent);
    } finally {
      signal?.removeEventListener("abort", stop);
    }
  }

  async close(): Promise<void> {
    await this.#native?.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Made on first use, so that a session that never needs it starts no thread to close it. */
  private get native(): NativeCollection {
    this.#native ??= new (loadAddon().NativeCollection)(JSON.stringify(this.#kind), this.#place);
    return this.#native;
  }

  protected async ask<Data>(request: object, detail: Detail = "whole"): Promise<Data> {
    const pending = this.native.ask(JSON.stringify(request), JSON.stringify(detail));
    return (await settle<Data>(pending, this.#onEvent)).data;
  }
}

export class DocsRepository
  extends Collection<Api.DocItem, Api.NewDoc, Api.DocQuery>
  implements Api.DocsRepository
{
  constructor(options: Api.ProjectOptions = {}) {
    super("docs", options);
  }

  async publish(signal?: AbortSignal): Promise<Api.PublishedSite> {
    return (await this.callTool<Api.PublishedSite>({ action: "publish" }, signal)).data;
  }
}

export class BacklogRepository
  extends Collection<Api.BacklogItem, Api.NewBacklogItem, Api.BacklogQuery>
  implements Api.BacklogRepository
{
  constructor(options: Api.ProjectOptions = {}) {
    super("backlog", options);
  }

  ready(query: Api.BacklogQuery = {}): Promise<Api.Page<Api.Brief<Api.BacklogItem>>> {
    return this.ask({ ready: query }, "brief");
  }
}

/** A patch as JSON, in which an `undefined` field clears as `null` does. */
function withNulls(patch: object): object {
  return Object.fromEntries(Object.entries(patch).map(([key, value]) => [key, value ?? null]));
}
