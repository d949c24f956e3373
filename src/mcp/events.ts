/** What a server logs besides runs. Like a run's record, these hold no arguments, content or secret. */

/** What a caller did. */
export type Action =
  | { event: "activation"; skill: string; invokedBy: "model" | "user" }
  | { event: "skill_file"; skill: string; path: string }
  | {
      event: "transfer";
      method: string;
      path: string;
      status: number;
      /** What was stored, or sent. */
      bytes: number;
    };

export interface RefusedLogin {
  event: "login_refused";
  reason: "host" | "origin" | "no_token" | "unknown_token" | "withdrawn_token" | "tokens_file";
  /** Where the connection came from. Behind a proxy, that is the proxy. */
  address: string | undefined;
  /** Whose token it was, if it has been withdrawn. */
  caller?: string;
  /** Set on a record that stands for so many, which were not logged one by one. */
  count?: number;
}

export type ServerEvent = (Action | RefusedLogin) & { caller?: string };

export type Recorder = (action: Action) => void;
