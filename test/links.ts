/** Windows lets only some users make symbolic links, and Wine only pretends to. There, a test that makes one is skipped. */

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, type TestContext } from "vitest";

function canLink() {
  const link = join(tmpdir(), `skillcell-link-${crypto.randomUUID()}`);
  try {
    fs.symlinkSync("nowhere", link);
    fs.unlinkSync(link);
    return true;
  } catch {
    return false;
  }
}

/** For the cases that rest on links which their file made outside any test. */
export const hasLinks = canLink();

if (!hasLinks) {
  let running: TestContext | undefined;
  beforeEach((context) => {
    running = context;
  });
  afterEach(() => {
    running = undefined;
  });
  fs.symlinkSync = () => running?.skip("symbolic links cannot be made here");
  syncBuiltinESMExports();
}
