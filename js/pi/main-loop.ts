import type { SimpleStreamOptions } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/**
 * Whether a model request comes from the agent loop of the user's own session.
 * Another extension may borrow the session's id, but only the loop holds the run's signal too.
 */
export function isMainLoop(
  context: ExtensionContext | undefined,
  options: SimpleStreamOptions,
): boolean {
  return (
    options.signal !== undefined &&
    options.signal === context?.signal &&
    options.sessionId === context.sessionManager.getSessionId() &&
    options.cacheRetention !== "none"
  );
}
