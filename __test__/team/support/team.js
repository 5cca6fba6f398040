import { join } from "node:path";
import { Sandbox } from "../../harness/sandbox.js";
import { until } from "../../harness/wait.js";

export const REPORT = "I did what was asked, and checked it by running it. ".repeat(3);
export const HANG = { text: "Thinking", hang: true };

export const teammates = (action, input) => ({ tool: "teammates", input: { action, ...input } });
export const task = (action, input) => ({ tool: "task", input: { action, ...input } });
export const spawn = (name, goal, input) => teammates("instantiate", { name, goal, ...input });
export const chat = (teammateId, message) => teammates("chat", { teammateId, message });
export const bash = (command) => ({ tool: "bash", input: { command } });

/** The id of the task that an agent was last given or offered. */
export function taskIdIn({ history }) {
  return [...history.matchAll(/(?:Your task is|The task) (\w{10}) /g)].at(-1)[1];
}

export const complete = (request) => task("complete", { id: taskIdIn(request), report: REPORT });

/** A reply that is kept back until its agent has seen `awaited`. Until then it gives `meanwhile`. */
export function onceSeen(awaited, reply, meanwhile = "Waiting.") {
  return { ...reply, awaited, meanwhile };
}

/** Who made a request: `main`, or a teammate's name. Codex also asks for a title, as `nobody`. */
export function nameIn({ history, prompt }) {
  if (prompt.startsWith("Your task is to generate a very short title")) {
    return "nobody";
  }
  return history.match(/You are (\S+), an agent in a team/)?.[1] ?? "main";
}

/**
 * A sandbox whose LLM plays `parts`: for each agent by name, its replies in order. A reply may be
 * a string, or a function of the request. After its last, an agent says "Done.".
 */
export async function stage(t, parts, settings = {}) {
  const sandbox = new Sandbox(t);
  sandbox.configure({ retry: { enabled: false }, bosun: { team: settings } });
  const llm = await sandbox.scriptModel(async (request) => {
    const steps = parts[nameIn(request)] ?? [];
    const isEarly = steps[0]?.awaited && !request.history.includes(steps[0].awaited);
    const step = isEarly ? steps[0].meanwhile : (steps.shift() ?? "Done.");
    const reply = typeof step === "function" ? await step(request) : step;
    return typeof reply === "string" ? { text: reply } : reply;
  });
  const requestsOf = (name) => llm.requests.filter((request) => nameIn(request) === name);
  const resultsOf = (name) => {
    const { messages = [], input = [] } = requestsOf(name).at(-1)?.body ?? {};
    return [
      ...messages.filter(({ role }) => role === "tool").map(({ content }) => content),
      ...input.flatMap(({ output }) => output?.at(-1).text ?? output ?? []),
    ];
  };
  return {
    sandbox,
    llm,
    parts,
    requestsOf,
    resultsOf,
    /** Waits until an agent has been shown some text, and returns that request. */
    sees: (name, text) =>
      until(
        () => requestsOf(name).find(({ history }) => history.includes(text)),
        () => `${name} to see ${text} in ${requestsOf(name).at(-1)?.history.slice(-1500)}`,
      ),
    tasksOf: (sessionId) =>
      JSON.parse(sandbox.read(join(sandbox.home, ".pi/tasks", sessionId, "tasks.json"))).items,
  };
}
