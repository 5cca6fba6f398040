import { type ExtensionAPI, withFileMutationQueue } from "@earendil-works/pi-coding-agent";
import type { NativeBrokerSession } from "../addon/types.ts";

export const TRANSFER_TOOL = "transfer";

/** A transfer runs as a Pi tool, so that it shows in the session and passes other extensions' hooks. */
export function registerTransferTool(pi: ExtensionAPI, session: NativeBrokerSession): void {
  pi.registerTool({
    ...JSON.parse(session.transferTool()),
    label: "Transfer",
    async execute(callId, args, signal) {
      signal?.throwIfAborted();
      const transfer = session.transfer(callId, JSON.stringify(args));
      const abort = (): void => transfer.abort();
      signal?.addEventListener("abort", abort);
      try {
        const download = (path: string, index: number): Promise<void> =>
          withFileMutationQueue(path, () => transfer.download(index));
        await Promise.all(transfer.destinations().map(download));
        return JSON.parse(await transfer.finish());
      } finally {
        signal?.removeEventListener("abort", abort);
        transfer.abort();
      }
    },
  });
}
