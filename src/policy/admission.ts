/** Applies a grant to one job. What only a granted run needs is loaded when it first asks for something. */

import type { Job } from "../contract/job.ts";
import { Refusal } from "../contract/refusal.ts";
import type { RunRequest } from "../contract/types.ts";
import type { Broker, BrokerOptions } from "./broker/broker.ts";
import type { HeldSecret } from "./broker/secrets.ts";
import type { Grant } from "./grants.ts";
import { parseRule } from "./hosts.ts";
import { isNarrowed } from "./narrow.ts";

/** Python reads the others to find or to run code. */
const HARMLESS = /^(?!PYTHON)|^PYTHON(?:UNBUFFERED|IOENCODING|UTF8|HASHSEED|DONTWRITEBYTECODE)$/;

/** It needs no escape in a URL, a header or JSON, and none is the start of another. */
const placeholderOf = (name: string): string => `skillcell-secret-${name}-placeholder`;

const reachesOut = ({ network, functions }: Grant): boolean => network.length > 0 || functions.length > 0;

export interface Admitted {
  /** Present once the run has asked for something. */
  broker?: Broker;
}

/** Gives a job its grant's environment, and its way to the outside. Throws a `Refusal`. */
export function applyGrant(
  job: Job,
  request: RunRequest,
  options: Omit<BrokerOptions, "secrets" | "replayed">,
): Admitted {
  const { grant } = options;
  const admitted: Admitted = {};
  const granted = !grant.process && reachesOut(grant);
  job.sealed = job.entry.kind !== "code" && (granted || grant.beyondCode);
  const asked = Object.entries(job.env).filter(([name]) => !job.sealed || HARMLESS.test(name));
  const placeholders = Object.keys(grant.secrets).map((name) => [name, placeholderOf(name)]);
  const given = [...Object.entries(grant.env), ...placeholders];
  if (job.sealed || given.length > 0) job.env = Object.fromEntries([...asked, ...given]);
  job.grantedEnv = grant.env;
  job.policyKey = grant.key;
  job.sandboxOnly = placeholders.length > 0 || grant.functions.length > 0 || grant.network.some(isNarrowed);
  if (!granted) return admitted;

  const secrets = request.journal ? [] : readSecrets(grant);
  const functions = { ...request.functions, ...options.functions };
  job.outside = async (question, signal) => {
    if (!admitted.broker) {
      const { Broker } = await import("./broker/broker.ts");
      admitted.broker = new Broker({ ...options, functions, secrets, replayed: request.journal });
    }
    return admitted.broker.answer(question, signal);
  };
  return admitted;
}

/** Read for each run, so that a host can rotate them. */
function readSecrets({ secrets }: Grant): HeldSecret[] {
  return Object.entries(secrets).map(([name, { fromEnv = "", value: given, hosts }]) => {
    // A value that came from a file often ends in a newline.
    const value = (given ?? globalThis.process?.env[fromEnv] ?? "").trim();
    if (value !== "" && !/\p{Cc}/u.test(value)) {
      return { placeholder: placeholderOf(name), value, hosts: hosts.flatMap(parseRule) };
    }
    const cause = value === "" ? "is not set" : "has a control character, which no header can hold";
    const source = fromEnv ? `the host's variable ${fromEnv}` : 'its "value"';
    throw new Refusal("not_allowed", `The policy takes the secret ${name} from ${source}, which ${cause}.`);
  });
}
