export default require("../pi/entry.cjs")("plan", require);
