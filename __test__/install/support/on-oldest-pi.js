// `npm run test:oldest-pi [-- <files>]`: the Node suites, on the oldest Pi that we support.

import { spawnSync } from "node:child_process";
import { installPi, OLDEST_PI } from "./hosts.js";

const files = process.argv.length > 2 ? process.argv.slice(2) : ["__test__/**/*.test.js"];
const { status } = spawnSync(
  process.execPath,
  ["--test", "--test-concurrency=2", "--test-timeout=600000", ...files],
  { env: { ...process.env, TEST_PI_MODULES: installPi(OLDEST_PI) }, stdio: "inherit" },
);
process.exit(status ?? 1);
