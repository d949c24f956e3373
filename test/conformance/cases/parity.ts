import { everywhere, sandboxed } from "./define.ts";

/** Prints the error number of each expression, or its value. */
const trying = (setup: string, expressions: string[]) => `${setup}
for source in ${JSON.stringify(expressions)}:
    try: print(eval(source), end=" ")
    except OSError as error: print(f"E{error.errno}", end=" ")`;

export const parity = [
  everywhere(
    "a final slash means a folder, and never follows a link that is to be changed",
    trying('import os, shutil\nos.mkdir("d"); os.symlink("d", "l"); open("f", "w").close()', [
      ...["rmdir('l/')", "unlink('l/')", "unlink('f/')", "rename('l/', 'x')", "rename('f', 'x/')"].map(
        (s) => `os.${s}`,
      ),
      ...["rename('f/', 'x')", "mkdir('l/')", "symlink('f', 'n/')", "link('f', 'n/')", "link('f/', 'n')"].map(
        (s) => `os.${s}`,
      ),
      ...["open('f/', 'w')", "shutil.move('f', 'out/')", "os.rename('d/', 'e/')", "os.rmdir('e//')", "os.unlink('l')"],
      "os.listdir()",
    ]),
    "E20 E20 E20 E20 E20 E20 E17 E2 E2 E20 E21 ENone None None None ['f'] ",
  ),
  everywhere(
    "st_ctime is when a file last changed, whatever utime says",
    `import os, time
open("f", "w").close()
for change in (lambda: os.utime("f", (5, 5)), lambda: os.chmod("f", 0o600), lambda: os.link("f", "g")):
    before = os.stat("f").st_ctime_ns
    time.sleep(0.05)
    change()
    print(os.stat("f").st_ctime_ns > before, os.stat("f").st_mtime)`,
    "True 5.0\n".repeat(3),
  ),
  everywhere(
    "any page of a mapping can be flushed",
    trying('import mmap\nf = open("m", "w+b"); f.truncate(200_000); m = mmap.mmap(f.fileno(), 0); m[70_000] = 7', [
      ...["m.flush(mmap.PAGESIZE, 10)", "m.flush(65536, 8192)", "m.flush(1, 10)", "m.flush()", "f.read()[70_000]"],
      "mmap.mmap(-1, 3 * mmap.PAGESIZE).flush(mmap.PAGESIZE, 1)",
    ]),
    "None None E22 None 7 None ",
  ),
  everywhere(
    "mktime believes tm_isdst",
    trying("from time import mktime", [
      ...[-1, 0, 1].map((flag) => `mktime((2024, 7, 1, 0, 0, 0, 0, 0, ${flag})) - 1719792000`),
      ...[0, 1].map((flag) => `mktime((2024, 1, 1, 0, 0, 0, 0, 0, ${flag})) - 1704067200`),
      ...[0, 1].map((flag) => `mktime((2024, 11, 3, 1, 30, 0, 0, 0, ${flag})) - 1730597400`),
    ]),
    "14400.0 18000.0 14400.0 18000.0 14400.0 18000.0 14400.0 ",
    { env: { TZ: "America/New_York" } },
  ),
  everywhere(
    "times far from now",
    trying("from time import gmtime, localtime, mktime", [
      ...["gmtime(10**13)[:8]", "gmtime(-10**13)[:3]", "mktime(localtime(10**13))", "gmtime(10**17)"],
    ]),
    "(318857, 5, 20, 17, 46, 40, 6, 140) (-314918, 8, 13) 10000000000000.0 E75 ",
  ),
  everywhere(
    "socket has the constants of Linux",
    "import socket as s\nprint(repr(s.AF_UNIX), s.SO_REUSEADDR, s.SO_REUSEPORT, s.INADDR_BROADCAST)",
    "<AddressFamily.AF_UNIX: 1> 2 15 4294967295\n",
  ),
  sandboxed(
    "the stdlib's own probes are no refusal",
    `import email.utils, getpass, mimetypes, platform, socket, uuid
for probe in (uuid.uuid1, uuid.getnode, platform.platform, platform.processor, platform.architecture, getpass.getuser,
              mimetypes.init, socket.getfqdn, email.utils.make_msgid): probe()
import ctypes.util`,
    { exitCode: 0, refused: [] },
  ),
];
