/** What saving needs. The command line loads it only when there is something to save. */

export { deliver } from "./deliver.ts";
export { protectedPaths } from "./protected.ts";
export { causeOf } from "./save.ts";
export { protectorOf } from "./save-plan.ts";
