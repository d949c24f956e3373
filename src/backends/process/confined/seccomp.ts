/**
 * The system calls that a confined run cannot make, as a classic BPF program for bubblewrap's `--seccomp`.
 * Namespaces hide the host's files, processes and network. These calls reach what namespaces do not cover.
 */

type Numbers = readonly [x64: number, arm64: number];

/** They answer ENOSYS, on which libraries fall back to older ways. */
const ABSENT: Record<string, Numbers> = {
  // Its flags are in memory, where a filter cannot see them.
  clone3: [435, 435],
  // The user's keyring is inherited, and the kernel's log is the host's.
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  syslog: [103, 116],
  // Control of process 1, whose death ends the run.
  ptrace: [101, 117],
  process_vm_writev: [311, 271],
  pidfd_getfd: [438, 438],
  // Memory that belongs to no process and no folder, and so to no limit.
  memfd_create: [319, 279],
  memfd_secret: [447, 447],
  shmget: [29, 194],
  msgget: [68, 186],
  semget: [64, 190],
  // Large parts of the kernel that scripts do not need. io_uring also makes calls that no filter sees.
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  io_uring_setup: [425, 425],
};
/** Without a capability, every other namespace needs a new user namespace first. */
const NAMESPACE_MAKERS: Record<string, Numbers> = { clone: [56, 220], unshare: [272, 97] };
const CLONE_NEWUSER = 0x1000_0000;
/** Process 1 ends a line's processes and starts the next line, which it could not do with lower limits. */
const PRLIMIT: Numbers = [302, 261];
const SOCKET: Numbers = [41, 198];
/** Unix, IPv4, IPv6 and netlink, which the network namespace confines. It does not confine vsock, for one. */
const SOCKET_FAMILIES = [1, 2, 10, 16];

const ARCHITECTURES: Record<string, { column: 0 | 1; audit: number }> = {
  x64: { column: 0, audit: 0xc000_003e },
  arm64: { column: 1, audit: 0xc000_00b7 },
};
const X32_CALLS = 0x4000_0000;
const FIELD = { call: 0, architecture: 4, firstArgument: 16 };
const ERRNO = { PERM: 1, NOSYS: 38, AFNOSUPPORT: 97 };

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];
const [EQUALS, AT_LEAST, HAS_BITS] = [0x15, 0x35, 0x45];
const load = (field: number): Instruction => [0x20, 0, 0, field];
const allow: Instruction = [0x06, 0, 0, 0x7fff_0000];
const refuse = (errno: number): Instruction => [0x06, 0, 0, 0x0005_0000 | errno];
const when = (test: number, operand: number, ...then: Instruction[]): Instruction[] => [
  [test, 0, then.length, operand],
  ...then,
];

/** Undefined for a processor whose call numbers are not listed here. */
export function systemCallFilter(architecture: string = process.arch): Uint8Array | undefined {
  const known = ARCHITECTURES[architecture];
  if (!known) return undefined;
  const { column, audit } = known;
  const program: Instruction[] = [
    // A 32-bit call has other numbers.
    load(FIELD.architecture),
    [EQUALS, 1, 0, audit],
    refuse(ERRNO.NOSYS),
    load(FIELD.call),
    ...when(AT_LEAST, X32_CALLS, refuse(ERRNO.NOSYS)),
    ...Object.values(ABSENT).flatMap((call) => when(EQUALS, call[column], refuse(ERRNO.NOSYS))),
    ...Object.values(NAMESPACE_MAKERS).flatMap((call) =>
      when(
        EQUALS,
        call[column],
        load(FIELD.firstArgument),
        ...when(HAS_BITS, CLONE_NEWUSER, refuse(ERRNO.PERM)),
        allow,
      ),
    ),
    ...when(EQUALS, PRLIMIT[column], load(FIELD.firstArgument), ...when(EQUALS, 1, refuse(ERRNO.PERM)), allow),
    ...when(
      EQUALS,
      SOCKET[column],
      load(FIELD.firstArgument),
      ...SOCKET_FAMILIES.flatMap((family) => when(EQUALS, family, allow)),
      refuse(ERRNO.AFNOSUPPORT),
    ),
    allow,
  ];
  const words = program.flatMap(([code, ifTrue, ifFalse, operand]) => [
    code | (ifTrue << 16) | (ifFalse << 24),
    operand,
  ]);
  return new Uint8Array(Uint32Array.from(words).buffer);
}
