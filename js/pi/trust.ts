// Whether a person has trusted the project. Pi says yes unasked where a folder has none of the
// files that Pi itself protects, which is not enough for ours.

import {
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
} from "@earendil-works/pi-coding-agent";
import { loadAddon } from "../addon/load.ts";
import { piOptions } from "./arguments.ts";
import { notify } from "./part.ts";

/** Whether Pi's answer was a person's. Ask as the session starts: files that come later prove nothing. */
export function wasVetted({ cwd }: ExtensionContext): boolean {
  const isApproved = piOptions().some((option) => option === "--approve" || option === "-a");
  return isApproved || hasTrustRequiringProjectResources(cwd);
}

/** What has been decided, if anything has. */
export function knownTrust(context: ExtensionContext, isVetted: boolean): boolean | undefined {
  if (isVetted || !context.isProjectTrusted()) {
    return context.isProjectTrusted();
  }
  return new ProjectTrustStore(getAgentDir()).get(context.cwd) ?? undefined;
}

/** Asks the user, because of `file`. A yes is saved as Pi saves its own. */
export async function askForTrust(context: ExtensionContext, file: string): Promise<boolean> {
  const name = loadAddon().printable(file);
  const reason = `${name} can run code or steer agents. Pi will load the project's own extensions and settings too.`;
  const isTrusted = context.hasUI && (await context.ui.confirm("Trust this project?", reason));
  if (isTrusted) {
    new ProjectTrustStore(getAgentDir()).set(context.cwd, true);
  }
  return isTrusted;
}

/** Says that `file` is not used, and how to change that. */
export function reportUntrusted(context: ExtensionContext, file: string): void {
  const name = loadAddon().printable(file);
  notify(
    context,
    `pi-bosun: ${name} was skipped, as the project is not trusted. \`/trust\` or \`--approve\` trusts it.`,
    "warning",
  );
}
