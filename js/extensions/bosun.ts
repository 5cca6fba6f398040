export default require("../pi/entry.cjs")("bosun", require);
