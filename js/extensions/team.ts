export default require("../pi/entry.cjs")("team", require);
