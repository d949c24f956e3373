import { join } from "node:path";

export default {
  // skillcell starts worker threads from its own files, so it must stay out of the bundle.
  serverExternalPackages: ["skillcell"],
  // The folder that holds node_modules.
  turbopack: { root: join(import.meta.dirname, "..") },
};
