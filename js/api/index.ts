// What `import "pi-bosun"` gives. index.d.ts holds the types and their documentation.

export { version } from "../addon/load.ts";
export { AcpClient } from "./acp-client.ts";
export { BacklogRepository, DocsRepository } from "./collections.ts";
export { FileLinks, GadgetConfig } from "./gadgets.ts";
export { PlanHost, PlanWorkflow, parsePlan } from "./plans.ts";
export { TodoRepository } from "./todos.ts";
