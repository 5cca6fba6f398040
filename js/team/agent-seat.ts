import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { toolboxOf } from "../pi/toolbox.ts";
import type { PipaSessionIdentity } from "../sdk/types.ts";
import type { Crew } from "./crew.ts";

/** Lets the ACP provider, which lives in the main session, find a teammate's session by its id. */
export function seatAgents(
  pi: ExtensionAPI,
  crew: Crew,
  { id, name }: PipaSessionIdentity,
  prompt: string,
): void {
  const { teammates } = toolboxOf(crew.pi);
  const noteCall = (tool: string): void =>
    void crew.report(id, { type: "toolCall", tool, isReadOnly: true });
  pi.on("session_start", (_event, context) => {
    teammates.set(id, { pi, context, name, prompt, noteCall });
  });
  pi.on("session_shutdown", () => void teammates.delete(id));
}
