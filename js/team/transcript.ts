import { type AgentSession, SessionManager } from "@earendil-works/pi-coding-agent";
import type { Teammate } from "../sdk/team-types.ts";
import type { Crew } from "./crew.ts";
import { historyFile } from "./open-session.ts";

type Message = AgentSession["messages"][number];

const MAX_MESSAGES = 200;
const MAX_CHARACTERS = 4000;
const RESULT_LINES = 4;

/** A function that gives the end of a teammate's history as Markdown, as it is at that moment. */
export async function transcriptOf(crew: Crew, { id, folder }: Teammate): Promise<() => string> {
  const file = crew.teammates.get(id)?.session ? undefined : await historyFile(folder);
  const saved = file ? SessionManager.open(file).buildSessionContext().messages : [];
  return () => {
    const messages = crew.teammates.get(id)?.session?.messages ?? saved;
    return messages.slice(-MAX_MESSAGES).flatMap(describe).join("\n\n") || "*It has not run yet.*";
  };
}

function describe(message: Message): string[] {
  if (message.role === "assistant") {
    const parts = message.content.map((block) =>
      block.type === "toolCall"
        ? `**${block.name}** ${JSON.stringify(block.arguments).slice(0, 200)}`
        : textOf([block]),
    );
    return [...parts, message.errorMessage ? `**Error:** ${message.errorMessage}` : ""].filter(
      Boolean,
    );
  }
  if (message.role === "toolResult") {
    return [
      textOf(message.content)
        .split("\n", RESULT_LINES)
        .map((line) => `    ${line.slice(0, 200)}`)
        .join("\n"),
    ];
  }
  return message.role === "custom" || message.role === "user"
    ? [textOf(message.content).replace(/^/gm, "> ")]
    : [];
}

function textOf(content: string | readonly { type: string; text?: string }[]): string {
  const text =
    typeof content === "string" ? content : content.map((block) => block.text ?? "").join("");
  return text.slice(0, MAX_CHARACTERS);
}
