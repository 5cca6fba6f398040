export default require("../pi/entry.cjs")("gadgets", require);
