export interface Limits {
  /** Time for a run whose request names none. Default 30,000. Past it: `timeout`. */
  timeoutMs: number;
  /** The most time that a request may ask for. Default 120,000. Past it: `invalid_request`. */
  maxTimeoutMs: number;
  /** The interpreter's memory. Default 1 GiB. Past it: `memory_limit`. */
  memoryBytes: number;
  /** The memory of all the processes of a confined run. Default 1 GiB. Past it: `memory_limit`. */
  processMemoryBytes: number;
  /** The processes and threads that a confined run has at once. Default 256. Past it: `memory_limit`. */
  processes: number;
  /** stdout, stderr and displays together. Default 16 MiB. Past it: `output_limit`. */
  outputBytes: number;
  /** Arguments, environment, stdin and files together. Default 256 MiB. Past it: `invalid_request`. */
  inputBytes: number;
  /** What a run may add to its files. Default 256 MiB. Past it: `output_limit`. */
  fileBytes: number;
  /** Files, folders and links that a run may add. Default 10,000. Past it: `output_limit`. */
  fileEntries: number;
  /** A run's HTTP requests, redirects included. A confined run's tunnel is one. Default 1,000. Past it: `output_limit`. */
  httpRequests: number;
  /** What they send and receive. Default 64 MiB. Past it: `output_limit`. */
  httpBytes: number;
  /** A run's calls of host functions. Default 100,000. Past it: `output_limit`. */
  functionCalls: number;
  /** Their inputs and results, as JSON. Default 64 MiB. Past it: `output_limit`. */
  functionBytes: number;
  /** The memory of all of a runner's states. Default 1 GiB. Past it, the least recently used go to a temporary file. */
  stateBytes: number;
  /** What the states of one `caller` hold, in memory and in that file. Default 8 GiB. Past it: `memory_limit`. */
  stateDiskBytes: number;
  /** The workspace of each of an MCP server's named callers. Default 8 GiB. Past it, nothing more is saved there. */
  workspaceBytes: number;
  /** A state's history: its cells and all that they were given. Default 512 MiB. Past it, a saved state is not portable. */
  historyBytes: number;
  /** The requests and calls that a run has under way at once. Default 100. Further ones wait for their turn. */
  concurrentCalls: number;
  /** Runs that wait for a worker. Default 10,000. Past it: `busy`. */
  waitingRuns: number;
  /** The input that they hold together. One run may always wait. Default 1 GiB. Past it: `busy`. */
  waitingBytes: number;
}

const MiB = 1024 * 1024;

export const defaultLimits: Readonly<Limits> = {
  timeoutMs: 30_000,
  maxTimeoutMs: 120_000,
  memoryBytes: 1024 * MiB,
  processMemoryBytes: 1024 * MiB,
  processes: 256,
  outputBytes: 16 * MiB,
  inputBytes: 256 * MiB,
  fileBytes: 256 * MiB,
  fileEntries: 10_000,
  httpRequests: 1000,
  httpBytes: 64 * MiB,
  functionCalls: 100_000,
  functionBytes: 64 * MiB,
  stateBytes: 1024 * MiB,
  stateDiskBytes: 8192 * MiB,
  workspaceBytes: 8192 * MiB,
  historyBytes: 512 * MiB,
  concurrentCalls: 100,
  waitingRuns: 10_000,
  waitingBytes: 1024 * MiB,
};
