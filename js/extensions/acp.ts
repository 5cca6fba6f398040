export default require("../pi/entry.cjs")("acp", require);
