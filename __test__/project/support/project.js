import { BacklogRepository, DocsRepository } from "pi-bosun";
import { Sandbox } from "../../harness/sandbox.js";
import { obeyPrompt } from "../../harness/scripted-llm.js";

export const BACKLOG = ".context/project/backlog";

/** An empty project, its two repositories, and the events that they report. */
export function openProject(t) {
  const sandbox = new Sandbox(t);
  const events = [];
  const open = (Repository, cwd = sandbox.project) => {
    const repository = new Repository({ cwd, onEvent: (...event) => events.push(event) });
    sandbox.onClose(() => repository.close());
    return repository;
  };
  return { sandbox, events, open, docs: open(DocsRepository), backlog: open(BacklogRepository) };
}

/** The same, with a model that calls whichever tool it is told to. */
export async function openProjectForPi(t) {
  const project = openProject(t);
  return { ...project, llm: await project.sandbox.scriptModel(obeyPrompt) };
}

export function titles(page) {
  return (page.items ?? page).map((item) => item.title);
}
