import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../addon/load.ts";
import { notify } from "./part.ts";

/** Runs a command, and shows the user what it returns or throws. */
export async function tell(
  context: ExtensionContext,
  work: () => Promise<string | undefined>,
): Promise<void> {
  try {
    const text = await work();
    if (text) {
      notify(context, text, "info");
    }
  } catch (error) {
    notify(context, messageOf(error), "error");
  }
}
