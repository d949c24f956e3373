import { everywhere, sandboxed } from "./define.ts";

export const fileTree = [
  everywhere(
    "changes come out",
    "import os\nos.remove('gone')\nos.rename('a/x', 'y')\nopen('edit', 'a').write('2')\nopen('same', 'w').write('s')\nos.mkdir('empty')",
    { exitCode: 0, files: { edit: "12", "empty/": "", y: "x" }, deleted: ["gone", "a/x"].sort() },
    { files: { "a/x": "x", edit: "1", gone: "", same: "s", untouched: "u" } },
  ),
  everywhere("files come out after a failure", "open('log', 'w').write('x')\nraise SystemExit(2)", {
    exitCode: 2,
    files: { log: "x" },
  }),
  everywhere(
    "pathlib, shutil and links",
    `import os, shutil
from pathlib import Path
Path("d/e").mkdir(parents=True)
Path("d/e/f.txt").write_text("f")
Path("d/soft").symlink_to("e/f.txt")
Path("d/hard").hardlink_to("d/e/f.txt")
shutil.copytree("d", "c", symlinks=True)
print(sorted(map(str, Path("c").rglob("*"))), os.readlink("c/soft"), os.stat("d/hard").st_nlink)
os.utime("c/hard", (1, 2.5)); os.chmod("c/hard", 0o600)
print(os.stat("c/hard").st_mtime, oct(os.stat("c/hard").st_mode), Path("c/soft").resolve().name)
shutil.rmtree("d"); shutil.move("c/e", "m"); shutil.rmtree("c")`,
    {
      exitCode: 0,
      stdout: "['c/e', 'c/e/f.txt', 'c/hard', 'c/soft'] e/f.txt 2\n2.5 0o100600 f.txt\n",
      files: { "m/f.txt": "f" },
    },
  ),
  everywhere(
    "file errors",
    `import os, errno
os.makedirs("d/e"); open("f", "w").close(); os.symlink("loop", "loop")
for call in (lambda: open("d"), lambda: open("f/x"), lambda: os.rmdir("d"), lambda: open("f", "x"), lambda: open("loop"),
             lambda: os.rename("d", "d/e/g"), lambda: os.rename("f", "d"), lambda: open("x" * 256), lambda: os.close(99)):
    try: call()
    except OSError as error: print(errno.errorcode[error.errno], end=" ")`,
    "EISDIR ENOTDIR ENOTEMPTY EEXIST ELOOP EINVAL EISDIR ENAMETOOLONG EBADF ",
  ),
  everywhere(
    "archives, mmap and sqlite's journal",
    `import mmap, shutil, sqlite3, tempfile, os
with tempfile.TemporaryDirectory() as tmp:
    for form in ("zip", "gztar", "xztar", "bztar"):
        shutil.unpack_archive(shutil.make_archive(f"{tmp}/a", form, "in"), f"{tmp}/{form}")
        print(open(f"{tmp}/{form}/x").read(), end="")
    with open("in/x", "r+b") as file, mmap.mmap(file.fileno(), 0) as view:
        view[0] = ord("y")
    db = sqlite3.connect(f"{tmp}/db")
    db.execute("pragma journal_mode=wal")
    db.executescript("create table t(a); insert into t values (1); vacuum")
    print(sqlite3.connect(f"{tmp}/db").execute("select * from t").fetchall())`,
    { exitCode: 0, stdout: "xxxx[(1,)]\n", files: { "in/x": "y" } },
    { files: { "in/x": "x" } },
  ),
  everywhere(
    "an unclosed archive is finished",
    `import bz2, gzip, lzma, zipfile
outs = [module.open(module.__name__, "wt") for module in (bz2, gzip, lzma)]
for out in outs: out.write("kept")
archive = zipfile.ZipFile("zip", "w")
archive.writestr("a", "kept")`,
    {
      exitCode: 0,
      stderr: /^$/,
      readBack: {
        script: `import bz2, gzip, lzma, zipfile
print(*(m.open(m.__name__, "rt").read() for m in (bz2, gzip, lzma)), zipfile.Path("zip", "a").read_text())`,
        stdout: "kept kept kept kept\n",
      },
    },
  ),
  sandboxed("a write to the skill fails loudly", "open(__file__ + '.cache', 'w')", {
    exitCode: 1,
    stderr: /Read-only file system/,
    denied: ["skill_write"],
  }),
  everywhere(
    "a mapping stays in step with its file",
    `import mmap, os
file = open("a", "r+b", buffering=0)
view, other = mmap.mmap(file.fileno(), 0), mmap.mmap(file.fileno(), 0)
view[0], other[1] = b"AB"
os.pwrite(file.fileno(), b"C", 2)
print(file.read(), view[:], other[:])
file.close()
reused = open("b", "r+b")
other.close()
view[3] = ord("D")`,
    { exitCode: 0, stdout: "b'ABCd' b'ABCd' b'ABCd'\n", files: { a: "ABCD" } },
    { files: { a: "abcd", b: "1234" } },
  ),
  everywhere(
    "a private or read-only mapping changes nothing",
    `import mmap
file = open("a", "rb")
with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as view: view[0] = 65
try: mmap.mmap(file.fileno(), 0)
except PermissionError: print("refused")`,
    { exitCode: 0, stdout: "refused\n", files: {} },
    { files: { a: "a" } },
  ),
  sandboxed(
    "errors have the numbers of Linux",
    `import errno, os
os.makedirs("d/e")
for call in (lambda: open("none"), lambda: os.mkdir("d"), lambda: os.rmdir("d"), lambda: open("d")):
    try: call()
    except OSError as error: print(type(error).__name__, error)
print(errno.ENOENT, errno.errorcode[13], os.strerror(13), type(OSError(2, "")).__name__)`,
    `FileNotFoundError [Errno 2] No such file or directory: 'none'
FileExistsError [Errno 17] File exists: 'd'
OSError [Errno 39] Directory not empty: 'd'
IsADirectoryError [Errno 21] Is a directory: 'd'
2 EACCES Permission denied FileNotFoundError
`,
  ),
  everywhere(
    "a copy keeps the exact time",
    "import os, shutil\nopen('a', 'w').close()\nshutil.copy2('a', 'b')\nprint(os.stat('a').st_mtime_ns - os.stat('b').st_mtime_ns)",
    "0\n",
  ),
  everywhere(
    "a pipe that must not block fills up",
    `import os
reader, writer = os.pipe()
os.set_blocking(writer, False)
try:
    while True: os.write(writer, bytes(5000))
except BlockingIOError: print(len(os.read(reader, 9)), len(open("/dev/random", "rb").read(3)))`,
    "9 3\n",
  ),
  everywhere(
    "a pipe hangs up when it is closed and empty, and select calls that readable",
    `import os, select, selectors
reader, writer = os.pipe()
poll = select.poll(); poll.register(reader, select.POLLIN)
os.write(writer, b"a"); os.read(reader, 9)
print(poll.poll(0))
os.close(writer)
with selectors.DefaultSelector() as selector:
    selector.register(reader, selectors.EVENT_READ)
    print(poll.poll() == [(reader, select.POLLHUP)], len(selector.select()), select.select([reader], [], [reader]) == ([reader], [], []))`,
    "[]\nTrue 1 True\n",
  ),
  ...["", "abc"].map((stdin) =>
    sandboxed(
      `a loop that polls stdin until it hangs up ends, given ${JSON.stringify(stdin)}`,
      `import os, select
poll = select.poll(); poll.register(0, select.POLLIN)
while poll.poll()[0][1] & select.POLLIN: os.write(1, os.read(0, 2))
print(poll.poll() == [(0, select.POLLHUP)], select.select([0], [], [])[0])`,
      `${stdin}True [0]\n`,
      { stdin },
    ),
  ),
  sandboxed(
    "links come out as copies, or are reported",
    `import os
os.makedirs("/tmp/run/d"); open("/tmp/run/d/f", "w").write("f")
for target, link in (("/tmp/run", "latest"), ("/tmp/run", "/tmp/run/loop"), ("nothing", "dangling"), ("/", "root")):
    os.symlink(target, link)`,
    { exitCode: 0, files: { "latest/d/f": "f" }, missing: ["dangling", "root", "latest/loop"] },
  ),
  sandboxed(
    "links cannot multiply the output",
    `import os
for n in range(30):
    os.mkdir(f"/tmp/{n}")
    for name in "ab": os.symlink(f"/tmp/{n + 1}", f"/tmp/{n}/{name}")
os.symlink("/tmp/0", "out")`,
    { error: "output_limit" },
  ),
];
