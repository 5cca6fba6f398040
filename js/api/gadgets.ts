import type * as Api from "../../index.d.ts";
import type { NativeFileLinks, NativeGadgetConfig } from "../addon/types.ts";
import { openConfig, openLinks } from "../gadgets/native.ts";

export class FileLinks implements Api.FileLinks {
  readonly #native: NativeFileLinks;
  readonly isWsl: boolean;

  constructor(options: Api.FileLinksOptions = {}) {
    this.#native = openLinks(options);
    this.isWsl = this.#native.isWsl();
  }

  toUri(path: string): string {
    return this.#native.toUri(path);
  }

  async cite(paths: string[]): Promise<Api.Citation[]> {
    return JSON.parse(await this.#native.cite(JSON.stringify(paths)));
  }

  findLeaks(markdown: string): string[] {
    // Handing the text to the addon would be the whole cost.
    return this.isWsl ? JSON.parse(this.#native.findLeaks(markdown)) : [];
  }

  repair(markdown: string): string {
    return this.isWsl ? this.#native.repair(markdown) : markdown;
  }
}

export class GadgetConfig implements Api.GadgetConfig {
  readonly #native: NativeGadgetConfig;

  constructor(options: Api.GadgetConfigOptions = {}) {
    this.#native = openConfig(options);
  }

  read(): Api.GadgetSettings {
    return JSON.parse(this.#native.read());
  }

  async set(
    name: Api.GadgetName,
    status: Api.GadgetStatus,
    { global = false }: { global?: boolean } = {},
  ): Promise<string[]> {
    return JSON.parse(await this.#native.set(JSON.stringify({ name, status, global })));
  }
}
