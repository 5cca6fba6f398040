// `npm run build`: everything that `pi install <this folder>` and `npm pack` need.

import { buildAddon, buildShim, runScript } from "./steps.js";

runScript(() => {
  buildAddon();
  buildShim();
});
