// Pi's loader evaluates each TypeScript file anew for each entry, and compiles it after an update.
// So the entries are all that it sees. Node loads this file and the bundle, once.

const { existsSync } = require("node:fs");
const { join } = require("node:path");

const BUNDLE = join(__dirname, "../../dist/pi/parts.cjs");

/** @type {typeof import("./parts.ts") | undefined} */
let parts;

/**
 * @param {import("./parts.ts").PartName} name
 * @param {NodeJS.Require} requireAsPi Only Pi's `require` can find Pi's packages.
 * @returns {import("@earendil-works/pi-coding-agent").ExtensionFactory}
 */
function entry(name, requireAsPi) {
  return (pi) => {
    // A clone that was never built has no bundle, and its source says how to build.
    parts ??= existsSync(BUNDLE)
      ? require(BUNDLE)(requireAsPi)
      : requireAsPi(join(__dirname, "parts.ts"));
    return parts?.startPart(pi, name);
  };
}

module.exports = entry;
