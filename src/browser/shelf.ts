import { LRUCache } from "lru-cache";

const MAX_BYTES = 512 * 1024 * 1024;

/**
 * What the page's workers have made for packages. It outlives a worker that is stopped, and serves the others. A blob
 * reaches a worker without a copy, and a browser may keep it on disk.
 */
export const shelf: LRUCache<string, Blob> = new LRUCache({
  maxSize: MAX_BYTES,
  sizeCalculation: (blob, key) => blob.size + key.length + 1024,
});
