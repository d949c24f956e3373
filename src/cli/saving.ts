/** What saving needs. The command line loads it only when there is something to save. */

export { deliver } from "../files/deliver.ts";
export { causeOf } from "../files/save.ts";
export { protectorOf } from "../files/save-plan.ts";
export { protectedPaths } from "../run/protected-paths.ts";
