import {
  type AgentSession,
  type SessionEntry,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import type { ActivityEntry } from "../acp/activity-log.ts";
import { ACTIVITY_ENTRY } from "../pi/message-types.ts";
import type { Teammate } from "../sdk/team-types.ts";
import type { Crew } from "./crew.ts";
import { historyFile } from "./open-session.ts";

type Message = AgentSession["messages"][number];
type Content = string | readonly { type: string; text?: string }[];

const MAX_ENTRIES = 300;
const MAX_CHARACTERS = 4000;
const RESULT_LINES = 4;

/** A function that gives the end of a teammate's history as Markdown, as it is at that moment. */
export async function transcriptOf(crew: Crew, { id, folder }: Teammate): Promise<() => string> {
  const file = crew.teammates.get(id)?.session ? undefined : await historyFile(folder);
  const saved = file ? SessionManager.open(file).getBranch() : [];
  return () => {
    const entries = crew.teammates.get(id)?.session?.sessionManager.getBranch() ?? saved;
    // An agent's call has an entry for its start and one for its end, which takes the first's place.
    const parts = new Map(entries.slice(-MAX_ENTRIES).map(describeEntry));
    return [...parts.values()].flat().join("\n\n") || "*It has not run yet.*";
  };
}

/** What an entry is about, and its paragraphs. */
function describeEntry(entry: SessionEntry): [string, string[]] {
  if (entry.type === "custom" && entry.customType === ACTIVITY_ENTRY) {
    const activity = entry.data as ActivityEntry;
    if (activity.type === "tool") {
      const { id, title, input, output } = activity.row;
      const parts = [call(title, input.startsWith(title) ? "" : input), result(output)];
      return [`${activity.turn} ${id}`, parts.filter(Boolean)];
    }
  }
  if (entry.type === "custom_message") {
    return [entry.id, [quoted(entry.content)]];
  }
  return [entry.id, entry.type === "message" ? describe(entry.message) : []];
}

function describe(message: Message): string[] {
  if (message.role === "assistant") {
    const parts = message.content.map((block) =>
      block.type === "toolCall"
        ? call(block.name, JSON.stringify(block.arguments))
        : textOf([block]),
    );
    return [...parts, message.errorMessage ? `**Error:** ${message.errorMessage}` : ""].filter(
      Boolean,
    );
  }
  if (message.role === "toolResult") {
    return [result(textOf(message.content))];
  }
  return message.role === "user" ? [quoted(message.content)] : [];
}

function call(name: string, input: string): string {
  return `**${name}** ${input.slice(0, 200)}`;
}

function result(output: string): string {
  const lines = output ? output.split("\n", RESULT_LINES) : [];
  return lines.map((line) => `    ${line.slice(0, 200)}`).join("\n");
}

function quoted(content: Content): string {
  return textOf(content).replace(/^/gm, "> ");
}

function textOf(content: Content): string {
  const text =
    typeof content === "string" ? content : content.map((block) => block.text ?? "").join("");
  return text.slice(0, MAX_CHARACTERS);
}
