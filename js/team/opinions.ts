import type { PipaBaseFeatureConstructor } from "../sdk/feature.ts";
import { OnboardingFeature } from "./onboarding-feature.ts";
import { PermissionFeature } from "./permission-feature.ts";

/** What team mode adds. */
export const OPINIONS: PipaBaseFeatureConstructor[] = [OnboardingFeature, PermissionFeature];
