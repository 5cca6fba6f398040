import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Dependencies, DomainEventName, PiEvent, PipaApi } from "./types.ts";

/** The events that go to `pi.on`. Any other name is a domain event. */
export const PI_EVENTS: readonly PiEvent[] = [
  "after_provider_response",
  "agent_before_settle",
  "agent_end",
  "agent_settled",
  "agent_start",
  "before_agent_start",
  "before_provider_headers",
  "before_provider_request",
  "cache_warming_decision",
  "context",
  "context_with_system",
  "input",
  "mcp_servers_change",
  "message_end",
  "message_start",
  "message_update",
  "model_select",
  "project_trust",
  "provider_stream_event",
  "resources_discover",
  "session_before_compact",
  "session_before_fork",
  "session_before_switch",
  "session_before_tree",
  "session_compact",
  "session_compact_failed",
  "session_info_changed",
  "session_shutdown",
  "session_start",
  "session_tree",
  "thinking_level_select",
  "tool_call",
  "tool_execution_end",
  "tool_execution_start",
  "tool_execution_update",
  "tool_result",
  "turn_end",
  "turn_start",
  "ui_prompt_end",
  "ui_prompt_start",
  "user_bash",
];

/** The keys under which decorators leave their notes. They are the same in every copy of this package. */
export const PI_EVENTS_SYMBOLS: { readonly handlers: symbol; readonly parameters: symbol } = {
  handlers: Symbol.for("pi-bosun.handlers"),
  parameters: Symbol.for("pi-bosun.parameters"),
};

/** A class of feature. */
export interface PipaBaseFeatureConstructor {
  new (pipa: PipaApi): PipaBaseFeature;
  readonly id?: string;
  readonly requires?: readonly PipaBaseFeatureConstructor[];
  readonly mixins?: readonly PipaBaseFeatureConstructor[];
}

/** A method that handles an event. */
export interface Handler {
  event: string;
  method: PropertyKey;
}

/** A unit of behaviour. `applyFeatures` makes one of each for each session. */
export class PipaBaseFeature {
  /** Give a feature an id, and it runs once in a session however many extensions compose it. */
  declare static readonly id?: string;
  /** Features that must be in the same `applyFeatures` call. */
  declare static readonly requires?: readonly PipaBaseFeatureConstructor[];
  /** Features that are composed along with this one, after it. */
  declare static readonly mixins?: readonly PipaBaseFeatureConstructor[];

  readonly pipa: PipaApi;

  constructor(pipa: PipaApi) {
    this.pipa = pipa;
  }

  /** Registers tools and commands as the session starts, and may return what it provides. */
  // biome-ignore lint/suspicious/noConfusingVoidType: an override that returns nothing is `void`.
  initialize(_pi: ExtensionAPI): Dependencies | void | Promise<Dependencies | void> {}
}

/** Makes a method the handler of an event. It is called with the payload and the `PipaApi`. */
export function PipaEvent(
  event: PiEvent | DomainEventName,
): (target: object, method: PropertyKey | ClassMethodDecoratorContext) => void {
  const note = (owner: object, method: PropertyKey): void => {
    const others = handlersOf(owner).filter((old) => old.event !== event || old.method !== method);
    Reflect.set(owner, PI_EVENTS_SYMBOLS.handlers, [...others, { event, method }]);
  };
  return (target, method) => {
    // Pi compiles decorators in their legacy form. A bundler may have used the standard one.
    if (typeof method === "object") {
      method.addInitializer(function () {
        note(this as object, method.name);
      });
    } else {
      note(target, method);
    }
  };
}

/** The handlers that `owner` has or inherits. */
export function handlersOf(owner: object): Handler[] {
  return Reflect.get(owner, PI_EVENTS_SYMBOLS.handlers) ?? [];
}
