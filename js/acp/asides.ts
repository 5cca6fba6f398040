import { getMarkdownTheme } from "@earendil-works/pi-coding-agent";
import { Container, Markdown, Text } from "@earendil-works/pi-tui";
import { messageOf } from "../addon/load.ts";
import type { Bridge } from "./bridge.ts";
import type { Aside } from "./types.ts";

const ASIDE_ENTRY = "acp-aside";
/** Lets the chunks of one remark arrive, so that it becomes one entry. */
const GATHER_MS = 150;

interface AsideEntry {
  agent: string;
  text: string;
}

/** Shows what agents send between turns, such as a greeting or the late tail of a reply. */
export class Asides {
  readonly #bridge: Bridge;
  /** An agent that was only asked for its models stays quiet until it is prompted. */
  readonly #followed = new Set<string>();
  #timer: NodeJS.Timeout | undefined;

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
    bridge.pi.registerEntryRenderer<AsideEntry>(ASIDE_ENTRY, ({ data }, _options, theme) => {
      const color = (text: string): string => theme.fg("muted", text);
      const view = new Container();
      view.addChild(new Text(theme.fg("dim", `${data?.agent}, between turns:`), 1, 0));
      view.addChild(new Markdown(data?.text.trim() ?? "", 1, 0, getMarkdownTheme(), { color }));
      return view;
    });
  }

  /** Shows what agent `key` has sent, now and from now on. */
  follow(key: string): void {
    this.#followed.add(key);
    this.show();
  }

  showSoon(): void {
    this.#timer ??= setTimeout(() => {
      // Pi throws if it cannot write its session, and exits if a timer throws.
      try {
        this.show();
      } catch (error) {
        this.#bridge.notify(`What an agent sent was not saved: ${messageOf(error)}`, "warning");
      }
    }, GATHER_MS).unref();
  }

  show(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#bridge.context) {
      return;
    }
    for (const key of this.#followed) {
      const aside: Aside | null = JSON.parse(this.#bridge.native.takeAside(key));
      if (aside) {
        this.#showOne(aside);
      }
    }
    this.#bridge.refreshFooter();
  }

  #showOne({ agent, turn, events }: Aside): void {
    const { pi, context, activity } = this.#bridge;
    let text = "";
    for (const event of events) {
      if (event.type === "text") {
        text += event.delta;
      } else if (event.type === "notice") {
        this.#bridge.notify(event.message, event.severity);
      } else if (event.type !== "thinking" && turn) {
        activity.record(turn, event);
      }
    }
    if (text.trim() === "") {
      return;
    }
    pi.appendEntry<AsideEntry>(ASIDE_ENTRY, { agent, text });
    if (turn && context?.mode === "print" && !this.#bridge.seat) {
      this.#bridge.notify(`${agent}, after its turn: ${text}`, "info");
    }
  }
}
