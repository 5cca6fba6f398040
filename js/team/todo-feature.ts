import { loadAddon } from "../addon/load.ts";
import { TodoRepository } from "../api/todos.ts";
import { lazily } from "../pi/lazy.ts";
import { PipaBaseFeature, PipaEvent } from "../sdk/feature.ts";
import { config } from "../sdk/session.ts";
import { forwardEvents, registerNativeTool } from "../sdk/tool.ts";

/** The `todo` tool, and a widget that shows its list above the editor. */
export class TodoFeature extends PipaBaseFeature {
  static override readonly id: string = "pi-bosun/todo";

  readonly #todos = new TodoRepository({
    sessionId: this.pipa.session.id,
    parentSessionId: this.pipa.session.parentSessionId,
    onEvent: forwardEvents(this.pipa),
  });

  #hasShown = false;

  override initialize(): Promise<void> {
    return registerNativeTool(this.pipa, loadAddon().todoTool(), (args) =>
      this.#todos.callTool(args),
    );
  }

  @PipaEvent("session_start")
  @PipaEvent("todo_created")
  @PipaEvent("todo_updated")
  @PipaEvent("todo_removed")
  @PipaEvent("todo_cleared")
  async showTodos(): Promise<void> {
    if (!this.pipa.context.hasUI) {
      return;
    }
    const todos = await this.#todos.all();
    if (todos.length === 0 && !this.#hasShown) {
      return;
    }
    this.#hasShown = true;
    const { showChecklist } = await lazily(() => import("./checklist.ts"));
    if (!this.pipa.session.isStopping) {
      showChecklist(this.pipa.context, todos, config(this.pipa).tasks.maxVisible);
    }
  }
}
