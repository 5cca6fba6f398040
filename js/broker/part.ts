import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  type ProviderConfig,
} from "@earendil-works/pi-coding-agent";
import type { Addon } from "../addon/types.ts";
import { piOptions } from "../pi/arguments.ts";
import { announceProblems, definePart, type Reporter } from "../pi/part.ts";
import type { Link } from "./link.ts";

const PROVIDER = "chappie";
const NOT_CHOSEN =
  "The chappie model serves only a session whose user chose it. Start Pi with --model chappie/chatgpt, or pick another model.";

/** What has to outlast `/new`, `/resume` and `/reload`, each of which runs this file's code anew. */
interface ProcessState {
  hasStarted?: boolean;
  isChosen?: boolean;
}

export default async function (pi: ExtensionAPI): Promise<void> {
  pi.registerFlag("chappie", {
    type: "boolean",
    description: "Serve MCP on stdin and stdout, for ChatGPT or another client",
  });
  // Pi parses flags only after this, and would then read stdin as a prompt.
  if (piOptions().includes("--chappie")) {
    const { runCli } = await import("../cli/run.ts");
    await runCli(["broker", "--agent-dir", getAgentDir()]);
  }
  await definePart("broker", start)(pi);
}

async function start(pi: ExtensionAPI, addon: Addon): Promise<Reporter> {
  const settings: { nameTheModel: boolean; problems: string[] } = JSON.parse(
    addon.brokerSettings(getAgentDir()),
  );
  announceProblems(pi, settings.problems);
  const state = processState();
  const options = piOptions().join("\n");
  state.isChosen ||= settings.nameTheModel || /^--(provider|models?)[=\n].*chappie/im.test(options);

  let link: Link | undefined;
  const provider = providerConfig((...request) => {
    if (!link) {
      throw new Error(NOT_CHOSEN);
    }
    return link.stream(...request);
  });
  // A Pi with no other model would start on this one, so it comes late unless Pi may be looking for it.
  const isNeededNow =
    state.isChosen ||
    state.hasStarted ||
    /^(-[cr]$|--(continue|resume|session|fork|list-models))/m.test(options);
  if (isNeededNow) {
    pi.registerProvider(PROVIDER, provider);
  }

  async function follow(context: ExtensionContext): Promise<void> {
    const isSelected = context.model?.provider === PROVIDER;
    if (isSelected && !link && (state.isChosen || hasUsedOurModel(context))) {
      const { Link } = await import("./link.ts");
      link ??= new Link(pi, addon, context);
    }
    link?.select(context.model?.provider === PROVIDER);
  }
  pi.on("session_start", async (_event, context) => {
    state.hasStarted = true;
    if (!isNeededNow && context.hasUI) {
      pi.registerProvider(PROVIDER, provider);
    }
    await follow(context);
  });
  pi.on("model_select", async ({ model }, context) => {
    state.isChosen ||= model.provider === PROVIDER;
    await follow(context);
  });

  return async () => {
    const broker = (await addon.isBrokerUp(getAgentDir()))
      ? "A broker is running."
      : "No broker is running. An MCP client starts one with `pi --chappie`.";
    const session =
      link?.footer() ?? "Chats cannot reach this session. `/model chappie/chatgpt` lets them.";
    return { lines: [broker, session], problems: settings.problems };
  };
}

function providerConfig(streamSimple: ProviderConfig["streamSimple"]): ProviderConfig {
  return {
    name: "Chappie",
    api: PROVIDER,
    baseUrl: "mcp:",
    apiKey: "No key is needed",
    streamSimple,
    models: [
      {
        id: "chatgpt",
        name: "ChatGPT, or another MCP client",
        reasoning: false,
        input: ["text", "image"],
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
        // The chat keeps its own context, so Pi must never find its history too long.
        contextWindow: 1e9,
        maxTokens: 1e9,
      },
    ],
  };
}

function hasUsedOurModel({ sessionManager }: ExtensionContext): boolean {
  return sessionManager
    .getBranch()
    .some(
      (entry) =>
        entry.type === "message" &&
        entry.message.role === "assistant" &&
        entry.message.provider === PROVIDER &&
        entry.message.stopReason !== "error",
    );
}

function processState(): ProcessState {
  const globals = globalThis as Record<symbol, ProcessState | undefined>;
  const key = Symbol.for("pi-bosun.broker");
  globals[key] ??= {};
  return globals[key];
}
