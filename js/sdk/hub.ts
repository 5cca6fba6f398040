import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import type { ToolOutcome } from "../../index.d.ts";
import { provided } from "./injection.ts";
import { toolResult } from "./tool.ts";
import type { PipaApi } from "./types.ts";

/** What an action gives: its text for a model, and its data as `details`. */
export type Result<Data> = Promise<AgentToolResult<Data>>;

interface Tool {
  callTool<Data>(args: object): Promise<ToolOutcome<Data>>;
}

/** A tool as a class. */
export class Hub {
  readonly pipa: PipaApi;
  readonly #tool: Tool;

  /** `token` names the repository that runs the tool. */
  constructor(pipa: PipaApi, token: string) {
    this.pipa = pipa;
    this.#tool = provided(pipa, token, new.target.name);
  }

  protected async run<Data>(action: string, parameters?: object): Result<Data> {
    return toolResult(await this.#tool.callTool<Data>({ ...parameters, action }));
  }
}
