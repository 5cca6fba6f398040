import { resolve } from "node:path";
import type { Repository } from "../../index.d.ts";
import { loadAddon } from "../addon/load.ts";
import type { NativeRecords } from "../addon/types.ts";
import { Finder } from "../api/repository.ts";
import type { PipaApi } from "./types.ts";

/** Where a {@link PipaRepository} keeps its items. */
export interface PipaRepositoryOptions {
  /** A JSON file, relative to the session's folder. Default: `.pi/data/<the class's name>.json`. */
  path?: string;
  /** The field that names an item. One that is added without it gets a random id. Default: `id`. */
  idKey?: string;
}

/** The base for a feature's own data. It makes the same promises as the backlog's store. */
export class PipaRepository<T extends object> extends Finder<T> implements Repository<T> {
  readonly pipa: PipaApi;
  readonly #native: NativeRecords;
  readonly #idKey: string;

  constructor(pipa: PipaApi, options: PipaRepositoryOptions = {}) {
    super();
    const { path = `.pi/data/${new.target.name}.json`, idKey = "id" } = options;
    this.pipa = pipa;
    this.#idKey = idKey;
    this.#native = new (loadAddon().NativeRecords)(resolve(pipa.context.cwd, path), idKey);
  }

  all(): Promise<T[]> {
    return this.#ask("all");
  }

  getOneById(id: string): Promise<T | undefined> {
    return this.findOneBy((item) => Reflect.get(item, this.#idKey) === id);
  }

  add(item: T | Omit<T, "id">): Promise<T> {
    return this.#ask({ add: item });
  }

  update(id: string, patch: Partial<T>): Promise<T> {
    const removed = Object.keys(patch).filter((key) => Reflect.get(patch, key) === undefined);
    return this.#ask({ update: [id, patch, removed] });
  }

  delete(id: string): Promise<T> {
    return this.#ask({ delete: id });
  }

  async #ask<Data>(request: unknown): Promise<Data> {
    return JSON.parse(await this.#native.ask(JSON.stringify(request)));
  }
}
