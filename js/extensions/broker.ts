export default require("../pi/entry.cjs")("broker", require);
