// The LLM's script. It goes by the history alone, so what Pi or an agent is sent twice runs twice.

import { realAgents } from "../__test__/acp/support/real-agents.js";
import { stepIn, walkthrough } from "../__test__/plan/support/plan.js";
import { bash, nameIn, REPORT, task, taskIdIn } from "../__test__/team/support/team.js";
import { MARK } from "./ledger.js";

const ORDER = /order-\d+/g;

export class Brain {
  /** No request is answered until this resolves. */
  awake = Promise.resolve();
  requestCount = 0;
  #orders = new Map();
  #lastOrder = 0;
  #onWork;

  /** `onWork` is told the mark whenever a teammate sets about writing one. */
  constructor(onWork) {
    this.#onWork = onWork;
  }

  /** Has the model make `call`, if any, on the prompt that `send` gets. Returns the tool's answer. */
  async order(call, send) {
    const name = `order-${++this.#lastOrder}`;
    const order = { call };
    this.#orders.set(name, order);
    await send(`Carry out ${name}.`).finally(() => this.#orders.delete(name));
    return order.answer;
  }

  async answer(request) {
    this.requestCount++;
    await this.awake;
    const name = nameIn(request);
    if (name === "nobody") {
      return { text: "A title" };
    }
    return name === "main" ? this.#lead(request) : this.#work(request);
  }

  #lead(request) {
    const items = itemsOf(request);
    const index = items.findLastIndex((item) => item.role === "user" && this.#orderIn(item));
    const order = index >= 0 && this.#orderIn(items[index]);
    const since = items.slice(index + 1);
    if (order?.call && !since.some(isFromModel)) {
      return order.call;
    }
    if (order) {
      order.answer ??= since.map(outputOf).find(Boolean);
    }
    const isPlanThrough = /of the plan's \d+ steps/.test(request.prompt) && !request.hasToolResult;
    return isPlanThrough ? walkthrough() : { text: "Noted." };
  }

  #orderIn(item) {
    return this.#orders.get(JSON.stringify(item).match(ORDER)?.at(-1));
  }

  /** A teammate writes its mark to a file, and completes its task. After an error, it needs a nudge. */
  #work(request) {
    const { history, hasToolResult, body } = request;
    const step = stepIn(request);
    const [mark] = history.match(`${step ? `${step}\\. ` : ""}Write \\S+`)[0].match(MARK);
    const isWritten = (text) => text.includes("WROTE");
    if (hasToolResult && !isWritten(JSON.stringify(itemsOf(request).at(-1)))) {
      return { text: "I have stopped." };
    }
    if (isWritten(history)) {
      const id = step ? `step-${step}` : taskIdIn(request);
      return task("complete", { id, report: `I made ${mark}. ${REPORT}` });
    }
    this.#onWork(mark);
    const shell = body.input ? realAgents["codex-acp"].shell : bash;
    return shell(`mkdir -p work && echo ${mark} > work/${mark} && echo wrote | tr a-z A-Z`);
  }
}

function itemsOf({ body }) {
  return body.messages ?? body.input;
}

function isFromModel({ role, type }) {
  return role === "assistant" || type === "function_call";
}

function outputOf({ role, content, output }) {
  return role === "tool" ? content : (output?.at(-1).text ?? output);
}
