import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Pi's arguments, up to the `--` after which all is prompt. */
export function piOptions(): string[] {
  const end = process.argv.indexOf("--");
  return process.argv.slice(2, end === -1 ? undefined : end);
}

/** Pi takes the word after an extension's flag for its value, and drops it. This sends it as the prompt that it was. */
export function rescuePrompt(pi: ExtensionAPI, flag: string): void {
  const options = piOptions();
  const prompt = options.includes(flag) ? options[options.indexOf(flag) + 1] : undefined;
  if (prompt === undefined || /^[-@]/.test(prompt)) {
    return;
  }
  // This comes after every extension's `session_start`.
  pi.on("resources_discover", async (_event, context) => {
    const isDone = Symbol.for(`pi-bosun.rescued${flag}`);
    if (Reflect.get(globalThis, isDone)) {
      return;
    }
    Reflect.set(globalThis, isDone, true);
    if (context.hasUI) {
      setImmediate(() => pi.sendUserMessage(prompt, { expandPromptTemplates: true }));
    } else if (context.model && context.modelRegistry.hasConfiguredAuth(context.model)) {
      // `pi -p` believes that it has no prompt, and exits as soon as this returns.
      await new Promise((resolve) => {
        pi.on("agent_settled", () => void setImmediate(resolve));
        pi.sendUserMessage(prompt, { expandPromptTemplates: true });
      });
    } else {
      pi.sendUserMessage(prompt);
    }
  });
}
