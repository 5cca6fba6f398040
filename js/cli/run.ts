import { loadAddon, messageOf } from "../addon/load.ts";

/** Runs the `pi-bosun` command, which is all Rust, and ends this process with it. */
export async function runCli(args: string[]): Promise<never> {
  try {
    const cli = new (loadAddon().NativeCli)();
    for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) {
      process.once(signal, () => cli.stop());
    }
    process.exit(await cli.run(args));
  } catch (error) {
    console.error(messageOf(error));
    process.exit(1);
  }
}
