import type { Denial } from "../../../src/index.ts";
import { type Case, everywhere, sandboxed } from "./define.ts";

const needing = (denied: Denial[]): Case["expect"] => ({ error: "needs_process", denied });

export const refusals = [
  sandboxed("a socket", "import socket\nsocket.socket()", needing(["network"])),
  sandboxed("a wait that nothing can end", "import queue\nqueue.Queue().get()", needing(["threads"])),
  sandboxed(
    "a forked pool",
    "import multiprocessing\nmultiprocessing.get_context('fork').Pool(2)",
    needing(["subprocess"]),
  ),
  sandboxed("a native library", "import ctypes\nctypes.CDLL('libm.so.6')", needing(["native_code"])),
  sandboxed("a C callback", "import ctypes\nctypes.CFUNCTYPE(None)(print)", needing(["native_code"])),
  everywhere("ctypes' own types", "import ctypes\nprint(ctypes.c_int8(200).value)", {
    exitCode: 0,
    stdout: "-56\n",
    denied: [],
  }),
  sandboxed("a missing package", "try: import numpy\nexcept ImportError: raise SystemExit('pip install')", needing([])),
  sandboxed("looking for a program is asking for it", "import shutil\nprint(shutil.which('git'))", {
    ...needing(["subprocess"]),
    stdout: "None\n",
    refused: [{ kind: "subprocess", target: "git" }],
  }),
  sandboxed("a swallowed refusal fails the run", "import os\nos.system('A=1 uname x')", {
    ...needing(["subprocess"]),
    exitCode: 0,
    refused: [{ kind: "subprocess", target: "uname" }],
  }),
  sandboxed(
    "a swallowed refusal may be the cause of a later error",
    "import subprocess\ntry: subprocess.run('git')\nexcept OSError: pass\n{}['key']",
    { ...needing(["subprocess"]), exitCode: 1 },
  ),
  sandboxed(
    "a barrier between processes",
    "import multiprocessing\nmultiprocessing.Barrier(2)",
    needing(["subprocess"]),
  ),
  sandboxed("a pause that nothing can end", "import signal\nsignal.pause()", needing(["threads"])),
];
