import { createHash, getHashes } from "node:crypto";
import { createReadStream } from "node:fs";
import { publicForm } from "./client.ts";

/** Digests in hex, by the names that Python's `hashlib` gives their algorithms. */
export type Hashes = Record<string, string>;

const OPENSSL_NAMES: Record<string, string> = { blake2b: "blake2b512", blake2s: "blake2s256" };

/** Checks every digest that can be computed here, and returns the file's SHA-256. */
export async function checkHashes(path: string, location: string, expected: Hashes = {}): Promise<string> {
  const all = Object.entries(expected).map(([name, digest]) => ({
    name,
    algorithm: OPENSSL_NAMES[name.toLowerCase()] ?? name.toLowerCase().replace("_", "-"),
    digest: digest.toLowerCase(),
  }));
  const known = all.filter(({ algorithm }) => getHashes().includes(algorithm));
  if (known.length === 0 && all[0])
    throw new Error(`${publicForm(location)} cannot be checked: its hash is of an unknown kind, ${all[0].name}.`);
  const sha256 = createHash("sha256");
  const checks = known.map((one) => ({ ...one, hash: createHash(one.algorithm) }));
  for await (const chunk of createReadStream(path, { highWaterMark: 1024 * 1024 })) {
    sha256.update(chunk);
    for (const { hash } of checks) hash.update(chunk);
  }
  for (const { name, digest, hash } of checks) {
    const actual = hash.digest("hex");
    if (actual !== digest)
      throw new Error(`${publicForm(location)} does not match its hash: its ${name} is ${actual}, not ${digest}.`);
  }
  return sha256.digest("hex");
}
