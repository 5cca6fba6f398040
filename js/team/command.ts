// `/team`. It calls no model.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lazily } from "../pi/lazy.ts";
import { tell } from "../pi/tell.ts";
import { compositionOf } from "../sdk/composition.ts";
import type { PipaApi } from "../sdk/types.ts";
import type { Crew } from "./crew.ts";
import type { TeamModeFeature } from "./mode-feature.ts";
import { crewOf } from "./repositories.ts";

const USAGE = "Use /team, or /team with: on, off, show NAME, steer NAME TEXT, stop [NAME].";

export function runTeamCommand(
  pipa: PipaApi,
  args: string,
  context: ExtensionContext,
): Promise<void> {
  return tell(context, () => run(pipa, args, context));
}

export async function complete(
  pipa: PipaApi,
  prefix: string,
): Promise<{ value: string; label: string }[]> {
  const view = await (await compositionOf(pipa).family.crew)?.view();
  const names = view?.teammates.map(({ name }) => name) ?? [];
  const commands = [
    "on",
    "off",
    "stop",
    ...["show", "steer", "stop"].flatMap((verb) => names.map((name) => `${verb} ${name}`)),
  ];
  return commands
    .filter((value) => value.startsWith(prefix))
    .map((value) => ({ value, label: value }));
}

async function run(
  pipa: PipaApi,
  args: string,
  context: ExtensionContext,
): Promise<string | undefined> {
  const [, verb = "", name, text] = args.trim().match(/^(\S+)(?:\s+(\S+))?(?:\s+(.+))?$/s) ?? [];
  const mode = compositionOf(pipa).providers.get("teamMode") as TeamModeFeature | undefined;
  if (verb === "on" || verb === "off") {
    await mode?.choose(verb === "on");
    return mode
      ? `Team mode is ${verb} for this project.`
      : "This session's features were composed by an extension, and are always on.";
  }

  const crew = await crewOf(pipa);
  if (verb === "") {
    const { teammates, tasks } = await crew.view();
    const isEmpty = teammates.length === 0 && tasks.every((task) => task.status === "completed");
    return isEmpty
      ? `No teammate is at work. Team mode is ${mode?.isOn ? "on" : "off"}.\n${USAGE}`
      : browse(crew, context);
  }
  if (verb === "stop") {
    const outcome = await crew.send<string>(pipa.sessionId, { type: "stop", teammate: name });
    await crew.ended();
    return outcome;
  }
  if (verb === "steer" && name) {
    const words = text ?? (await context.ui.input(`Tell ${name}`));
    return (
      words &&
      crew
        .send(pipa.sessionId, { type: "steer", teammate: name, text: words })
        .then(() => `Sent to ${name}.`)
    );
  }
  return verb === "show" && name ? showTranscript(crew, name, context) : USAGE;
}

async function browse(crew: Crew, context: ExtensionContext): Promise<string | undefined> {
  if (context.mode !== "tui") {
    return (await crew.callTeammates(crew.main, { action: "online" })).text;
  }
  const { show } = await lazily(() => import("../pi/screen.ts"));
  const { RosterScreen } = await lazily(() => import("./roster-screen.ts"));
  const screen = new RosterScreen(crew);
  for (;;) {
    const choice = await show(context, screen);
    if (
      choice?.startsWith("stop") &&
      !(await context.ui.confirm(`Really ${choice}?`, "Its open tasks are given up."))
    ) {
      continue;
    }
    const outcome = choice && (await run(crew.main, choice, context));
    if (!choice || outcome) {
      return outcome;
    }
  }
}

async function showTranscript(
  crew: Crew,
  name: string,
  context: ExtensionContext,
): Promise<string | undefined> {
  const teammate = (await crew.view()).teammates.find(
    (mate) => mate.name === name || mate.id === name,
  );
  if (!teammate) {
    throw new Error(`${name} is not on the team.`);
  }
  const { transcriptOf } = await lazily(() => import("./transcript.ts"));
  const transcript = await transcriptOf(crew, teammate);
  if (context.mode !== "tui") {
    return transcript();
  }
  const { show } = await lazily(() => import("../pi/screen.ts"));
  const { Reader } = await lazily(() => import("../pi/reader.ts"));
  return show(context, new Reader(teammate.name, transcript));
}
