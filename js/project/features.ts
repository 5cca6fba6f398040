import type {
  ExtensionAPI,
  ToolCallEvent,
  ToolCallEventResult,
} from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import { BacklogRepository, DocsRepository, placeOf } from "../api/collections.ts";
import { lazily } from "../pi/lazy.ts";
import { projectDir } from "../sdk/composition.ts";
import { PipaBaseFeature, PipaEvent } from "../sdk/feature.ts";
import { forwardEvents, registerNativeTool, registerOnce } from "../sdk/tool.ts";
import type { Dependencies } from "../sdk/types.ts";

const GUARDED_TOOLS = ["read", "write", "edit", "find"];

/** The `docs` tool, `/docs` and `/docs-publish`. It provides `docs`. */
export class DocsFeature extends PipaBaseFeature {
  static override readonly id: string = "pi-bosun/docs";

  readonly #docs = new DocsRepository({
    cwd: projectDir(this.pipa),
    onEvent: forwardEvents(this.pipa),
  });

  override async initialize(pi: ExtensionAPI): Promise<Dependencies> {
    const docs = this.#docs;
    const definition = loadAddon().collectionTool(JSON.stringify("docs"));
    await registerNativeTool(this.pipa, definition, (args, signal) => docs.callTool(args, signal));
    registerOnce(pi, "docs", {
      description: "Search and read the project's documents",
      handler: async (words, context) =>
        (await lazily(() => import("./commands.ts"))).browseDocs(docs, words, context),
    });
    registerOnce(pi, "docs-publish", {
      description: "Build a static site of the project's documents",
      handler: async (_args, context) =>
        (await lazily(() => import("./commands.ts"))).publishDocs(docs, context),
    });
    return { docs: { retrieve: () => docs } };
  }

  @PipaEvent("session_shutdown")
  closeDocs(): Promise<void> {
    return this.#docs.close();
  }
}

/** The `backlog` tool, `/backlog`, and the guard on the backlog's files. It provides `backlog`. */
export class BacklogFeature extends PipaBaseFeature {
  static override readonly id: string = "pi-bosun/backlog";

  readonly #backlog = new BacklogRepository({
    cwd: projectDir(this.pipa),
    onEvent: forwardEvents(this.pipa),
  });
  readonly #addon = loadAddon();

  override async initialize(pi: ExtensionAPI): Promise<Dependencies> {
    const backlog = this.#backlog;
    const definition = this.#addon.collectionTool(JSON.stringify("backlog"));
    await registerNativeTool(this.pipa, definition, (args, signal) =>
      backlog.callTool(args, signal),
    );

    registerOnce(pi, "backlog", {
      description: "Show the project's backlog as a board",
      handler: async (words, context) =>
        (await lazily(() => import("./commands.ts"))).browseBacklog(backlog, words, context),
    });
    return { backlog: { retrieve: () => backlog } };
  }

  @PipaEvent("tool_call")
  async guardBacklog({ toolName, input }: ToolCallEvent): Promise<ToolCallEventResult | undefined> {
    const { path } = Object(input);
    if (!GUARDED_TOOLS.includes(toolName) || typeof path !== "string") {
      return undefined;
    }
    const place = placeOf({ cwd: this.pipa.context.cwd });
    const reason = await this.#addon.guardBacklog(place, toolName, path);
    return reason ? { block: true, reason } : undefined;
  }

  @PipaEvent("session_shutdown")
  closeBacklog(): Promise<void> {
    return this.#backlog.close();
  }
}
