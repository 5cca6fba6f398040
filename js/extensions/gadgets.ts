import { entry } from "../pi/entry.ts";

export default entry("gadgets");
