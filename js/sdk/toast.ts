import { loadAddon } from "../addon/load.ts";
import { notify } from "../pi/part.ts";
import { pipa } from "./session.ts";

/** The fields of a node-notifier notification. Those not named here are ignored. */
export interface ToastOptions {
  subtitle?: string;
  /** A file, or a name from the icon theme. Linux only. */
  icon?: string;
  /** `true` for the usual sound, or the name of one. Silent by default. */
  sound?: boolean | string;
  /** Seconds on screen, from 1 to 60, and 10 by default. Some desktops choose for themselves. */
  timeout?: number | false;
  /** Linux only. */
  urgency?: "low" | "normal" | "critical";
  [ignored: string]: unknown;
}

/** Desktop notifications. One may never be seen, so say what matters somewhere else too. */
export interface ToastService {
  /** Fills each `[key]` in `message` from the session's identity. Never rejects. */
  show(message: string, options?: ToastOptions): Promise<void>;
}

/** Shows a toast, with each `[key]` in `message` filled from `fields`. Never rejects. */
export async function showToast(
  message: string,
  options: ToastOptions | undefined,
  fields: Record<string, unknown>,
): Promise<void> {
  try {
    const warnings = await loadAddon().showToast(
      String(message),
      JSON.stringify(options ?? {}),
      JSON.stringify(fields),
    );
    for (const warning of warnings) {
      // The main session is the one that a person watches.
      notify(pipa().context, `pi-bosun: ${warning}`, "warning");
    }
  } catch {
    // Callers seldom await a toast, and an unhandled rejection would end Pi.
  }
}
