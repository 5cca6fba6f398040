// The types of our messages to the model. They are stored in session files.

/** Letters from the team. */
export const TEAM_MESSAGE = "bosun-team";
/** A plan's rules and verdicts. Its entries have this type too. */
export const PLAN_MESSAGE = "bosun-plan";
/** Reminders that the user does not see. */
export const NUDGE_MESSAGE = "bosun-nudge";
/** Not a message, but the entry that records an ACP agent's tool call or plan. */
export const ACTIVITY_ENTRY = "acp-activity";
