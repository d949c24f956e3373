import type { NetworkItem } from "../contract/events.ts";

/** The policy as a host writes it. It is a stored format: docs/reference/policy.md describes it. */
export interface Policy {
  $schema?: string;
  version: 1;
  /** What becomes of a skill or script that no entry names. Default `"sandbox"`, where it is granted nothing. */
  unlisted?: "sandbox" | "refuse";
  /** The digest of the package folder, which `skillcell pin` writes. */
  packages?: string;
  /** By `name`, `name/script.py`, or the path of a skill's folder or script. */
  skills?: Readonly<Record<string, PolicyEntry>>;
  /** What a request's `code` is granted. `false` turns code off, and so does leaving it out under `"refuse"`. Its `process` is for a session's Bash alone. */
  code?: boolean | (Omit<PolicyEntry, "digest" | "process"> & { process?: "confined" });
}

export interface LoadedPolicy {
  policy: Policy;
  /** What its digest is made of: a file's bytes, or an object's JSON without the values of secrets. */
  bytes: Uint8Array;
}

export interface PolicyEntry {
  /** The digest of the skill's files, which `skillcell pin` writes. */
  digest?: string;
  process?: "confined" | "unconfined";
  /** `api.example.com`, `*.example.org`, `http://127.0.0.1:8080`, `*` for every public host, or `{ host, methods, paths }`. */
  network?: readonly NetworkItem[];
  env?: Readonly<Record<string, string>>;
  /** By the variable in which the script finds a placeholder. */
  secrets?: Readonly<Record<string, Secret>>;
  /** Names in the runner's `functions`. */
  functions?: readonly string[];
  onRefusal?: "fail" | "report";
}

export interface Secret {
  /** The host's environment variable that holds the value. */
  fromEnv?: string;
  /** The value itself, in place of `fromEnv`. A policy file cannot have it. */
  value?: string;
  /** Where the value may be sent. */
  hosts: readonly string[];
}
