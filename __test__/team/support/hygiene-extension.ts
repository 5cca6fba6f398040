// Composes the features named in FEATURES, beside a source of reminders and of bulky results.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { applyFeatures } from "../../../js/sdk/apply.ts";
import { ReminderCleanerFeature, ToolResultCompactorFeature } from "../../../js/team/hygiene.ts";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export default async (pi: ExtensionAPI): Promise<void> => {
  const features = [ReminderCleanerFeature, ToolResultCompactorFeature].filter(({ name }) =>
    process.env.FEATURES?.includes(name),
  );
  await applyFeatures(pi, features);

  pi.registerTool({
    name: "emit",
    label: "emit",
    description: "Gives `size` characters that start with `label`.",
    parameters: { type: "object", properties: {} },
    async execute(_id, { label, size, hasImage, fails }) {
      const text = `<${label}>`.padEnd(size, " lorem ipsum\n");
      if (fails) {
        throw new Error(text);
      }
      const images = hasImage ? [{ type: "image", data: PIXEL, mimeType: "image/png" }] : [];
      return { content: [{ type: "text", text }, ...images], details: {} };
    },
  });
  pi.registerCommand("send", { handler: async (message) => pi.sendMessage(JSON.parse(message)) });
  pi.registerCommand("restart", { handler: (_args, context) => context.reload() });
  pi.registerCommand("goto", {
    handler: async (id, context) => void (await context.navigateTree(id)),
  });
};
