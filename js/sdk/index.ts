// What `import "pi-bosun/sdk"` gives. docs/sdk.md is its manual.

export type { BacklogItem, DocItem, TodoItem } from "../../index.d.ts";
export { BacklogRepository, DocsRepository, TodoRepository } from "../api/index.ts";
export { BacklogFeature, DocsFeature } from "../project/features.ts";
export { BacklogHub, DocsHub } from "../project/hubs.ts";
export { TaskFeature, TeammateFeature } from "../team/features.ts";
export { TaskHub, TeammateHub } from "../team/hubs.ts";
export { OnboardingFeature } from "../team/onboarding-feature.ts";
export { PermissionFeature } from "../team/permission-feature.ts";
export { TaskRepository, TeammateRepository } from "../team/repositories.ts";
export { TodoFeature } from "../team/todo-feature.ts";
export { applyFeatures } from "./apply.ts";
export { PipaException } from "./exception.ts";
export type { PipaBaseFeatureConstructor } from "./feature.ts";
export { PI_EVENTS, PI_EVENTS_SYMBOLS, PipaBaseFeature, PipaEvent } from "./feature.ts";
export { InjectParam, InjectRepository, withDependenciesResolved } from "./injection.ts";
export { PipaRepository, type PipaRepositoryOptions } from "./repository.ts";
export { buildPipaApi, config, pipa } from "./session.ts";
export { PipaStore } from "./store.ts";
export type * from "./team-types.ts";
export type { ToastOptions, ToastService } from "./toast.ts";
export type * from "./types.ts";
