import { mkdirSync, renameSync, rmdirSync } from "node:fs";

/** Makes Pi's writes to its session fail, as on a full disk, even for root. Returns the undoing. */
export async function blockSessionFile(pi) {
  const { sessionFile } = await pi.send("get_state");
  renameSync(sessionFile, `${sessionFile}.aside`);
  mkdirSync(sessionFile);
  return () => {
    rmdirSync(sessionFile);
    renameSync(`${sessionFile}.aside`, sessionFile);
  };
}
