import { homedir } from "node:os";
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import { loadAddon } from "../addon/load.ts";
import type { NativePruner } from "../addon/types.ts";
import { notify } from "../pi/part.ts";
import { compositionOf } from "../sdk/composition.ts";
import { PipaBaseFeature, PipaEvent } from "../sdk/feature.ts";
import type { PipaApi, PipaPayload } from "../sdk/types.ts";
import { type Message, outlineOf } from "./outline.ts";

const PROVIDER_TOKEN = "pi-bosun/pruning";

type Rule = "reminders" | "results";

/** What the pruning features of one session share, so that they prune in the same batch. */
interface Pruning {
  native: NativePruner;
  features: Map<Rule, PruningFeature>;
}

/** `Answer` of src/team/pruning. */
interface Answer {
  edits: Record<number, string | null>;
  wanted: number[];
  problem: string | null;
}

class PruningFeature extends PipaBaseFeature {
  readonly #pruning = pruningOf(this.pipa);

  constructor(pipa: PipaApi, rule: Rule) {
    super(pipa);
    this.#pruning.features.set(rule, this);
  }

  // After an edit in `context`, Pi folds later system messages into the first, which voids the cache.
  @PipaEvent("context_with_system")
  async prune({
    messages,
  }: PipaPayload<"context_with_system">): Promise<{ messages: Message[] } | undefined> {
    // The first feature applies the rules of all.
    const [first] = this.#pruning.features.values();
    if (first !== this) {
      return undefined;
    }
    const { edits, problem } = await this.#decide(messages);
    if (problem) {
      notify(this.pipa.context, `pi-bosun: ${problem}`, "warning");
    }
    return { messages: messages.flatMap((message, position) => edited(message, edits[position])) };
  }

  async #decide(messages: Message[]): Promise<Answer> {
    const { native, features } = this.#pruning;
    const request = {
      provider: this.pipa.context.model?.provider,
      rules: [...features.keys()],
      messages: outlineOf(messages),
    };
    const answer: Answer = JSON.parse(await native.prune(JSON.stringify(request)));
    if (answer.wanted.length === 0) {
      return answer;
    }
    const texts = Object.fromEntries(
      answer.wanted.map((position) => [position, textOf(messages[position])]),
    );
    return JSON.parse(await native.prune(JSON.stringify({ ...request, texts })));
  }
}

/** Leaves out of model requests the hidden messages that are repeated later. */
export class ReminderCleanerFeature extends PruningFeature {
  static override readonly id: string = "pi-bosun/reminder-cleaner";

  constructor(pipa: PipaApi) {
    super(pipa, "reminders");
  }
}

/** Replaces old, bulky tool results in model requests with stubs that point at their text. */
export class ToolResultCompactorFeature extends PruningFeature {
  static override readonly id: string = "pi-bosun/tool-result-compactor";

  constructor(pipa: PipaApi) {
    super(pipa, "results");
  }
}

function pruningOf(pipa: PipaApi): Pruning {
  const { providers } = compositionOf(pipa);
  if (!providers.has(PROVIDER_TOKEN)) {
    const native = new (loadAddon().NativePruner)(homedir(), pipa.sessionId);
    providers.set(PROVIDER_TOKEN, { native, features: new Map() } satisfies Pruning);
  }
  return providers.get(PROVIDER_TOKEN) as Pruning;
}

function blocksOf(message: Message | undefined): (TextContent | ImageContent)[] {
  return message?.role === "toolResult" ? message.content : [];
}

function textOf(message: Message | undefined): string {
  return blocksOf(message)
    .flatMap((block) => (block.type === "text" ? block.text : []))
    .join("\n");
}

function edited(message: Message, text: string | null | undefined): Message[] {
  if (text === undefined) {
    return [message];
  }
  if (text === null) {
    return [];
  }
  // The file holds only text, so images stay.
  const images = blocksOf(message).filter((block) => block.type === "image");
  return [{ ...message, content: [{ type: "text", text }, ...images] } as Message];
}
