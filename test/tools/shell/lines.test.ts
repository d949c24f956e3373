/** A session's shell and file commands, against Bash and GNU's tools. */

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../../src/paths.ts";
import { FILE_COMMANDS } from "../../../src/tools/shell/programs.ts";
import { scratchFolder } from "../../support.ts";
import { open } from "../support.ts";
import { compare, hasGnu } from "./gnu.ts";

const scratch = scratchFolder();

const files = {
  "a.txt": "pear 3\napple 10\nPear 3\napple 10\nfig 2\n",
  "b.csv": "id,name,n\r\n2,é,5\r\n1,x y,40\r\n",
  "open end": "one\ntwo",
  ".hidden": "h\n",
  "d/e/deep.md": "# Title\nfoo(bar)\nfoo+bar a.b\n\nend\n",
  "d/one.py": "import os, sys\nprint(sys.argv[1:], sorted(os.listdir()), os.path.basename(__file__))\n",
  // The commands must not import it.
  "json.py": "",
};

const lines = String.raw`
ls; ls -a d; ls -A; ls -d d a.txt; ls a.txt d; ls -R d; ls -r; ls -p d; ls -S *.*
ls absent a.txt
cat a.txt 'open end' b.csv; cat -n 'open end'; echo x | cat - a.txt
cat absent a.txt
head -2 a.txt; head -n 1 a.txt b.csv; head -c 3 a.txt; head -n -3 a.txt; head -n0 a.txt
tail -2 a.txt; tail -n +4 a.txt; tail -c 4 a.txt; tail -n 1 'open end'; tail -n 0 a.txt
wc a.txt; wc -l a.txt b.csv; wc -l < a.txt; cat a.txt | wc; wc -c b.csv; wc -w 'open end'
sort a.txt; sort -u a.txt; sort -k2 -n a.txt; sort -k2,2nr -k1 a.txt; sort -t, -k3 -rn b.csv; sort -f a.txt
sort a.txt | uniq -c | sort -rn; sort a.txt | uniq -d; sort a.txt | uniq -u; sort -o a.txt a.txt
cut -d, -f1,3 b.csv; cut -c2-4 a.txt; cut -d' ' -f2- a.txt; cut -d: -f2 a.txt
tr a-z A-Z < a.txt; tr -d '\r' < b.csv; tr -s p < a.txt; tr '[:upper:]' '[:lower:]' < a.txt; tr -cd '0-9\n' < a.txt
grep apple a.txt; grep -in pear a.txt; grep -vc apple a.txt; grep -l e a.txt b.csv; grep -oE '[0-9]+' a.txt
grep 'foo(bar)' d/e/deep.md; grep 'o+b' d/e/deep.md; grep 'Title\|end' d/e/deep.md; grep -F a.b -r d; grep -w fig *.txt
grep -rn --include='*.md' foo .; grep -A1 -n pear a.txt; grep -B1 -e fig -e Pear a.txt; grep '^[[:upper:]]' a.txt
grep absent a.txt
grep -q fig a.txt && grep x absent
sed 's/apple/[&]/' a.txt; sed -n '2,3p' a.txt; sed '/apple/d' a.txt; sed -E 's/(\w+) (\w+)/\2 \1/' a.txt; sed 2q a.txt
sed -i 's|p|/|g; $d' a.txt; sed -i.bak -e 's/o/0/' 'open end'; sed -n '/Title/,/bar/p' d/e/deep.md; sed 's/\(.\)\1/<\1>/' a.txt
find . -name '*.md'; find d -type d | sort; find . -maxdepth 1 -type f -not -name '*.txt' | sort
find . \( -name '*.py' -o -name '*.csv' \) -print0 | xargs -0 ls; find d -name '*.md' -exec wc -l {} \;
find . -path ./d -prune -o -type f -print | sort; find d -name '*.md' -delete
mkdir -p x/{a,b}/c n{1..3} && touch x/a/c/f x/g && rmdir n2 && find x n* | sort
mkdir d
cp a.txt c.txt; cp a.txt b.csv d; cp -r d d2; cp -r d d2; mkdir z; cp -r d/. z/; cp -n b.csv a.txt
cp d elsewhere
mv a.txt d; mv d/e f; mv b.csv 'open end' f/
mv a.txt absent/
rm a.txt; rm -f absent; rm -r d/e; ls d; rm d/one.py; ls
rm d
rm absent b.csv
echo a  "b  c" 'd$e' \$f; echo -n x; echo -e 'a\tb\x41'; printf '%s=%03d\n' a 1 b 2; printf '%5.2f%%\n' 1.5
basename d/e/deep.md .md; dirname d/e/deep.md a; seq 2 2 6; echo hi | tee t1 t2 | base64; base64 a.txt | base64 -d
sha256sum a.txt; md5sum < b.csv; sed s/fig/date/ a.txt > c; diff -q a.txt c; diff a.txt c
zip -qr z.zip d a.txt -x '*.py' && unzip -q z.zip -d out && unzip -p z.zip a.txt && zip -qj z b.csv && unzip -qo z.zip b.csv -d out && rm z.zip
(cd d && zip -qr ../z.zip .) && unzip -qj z.zip '*.md' -d flat; rm z.zip
tar czf t.tgz d a.txt && mkdir out && tar -xzf t.tgz -C out && tar tf t.tgz | sort && rm t.tgz
[ -f a.txt ] && test -d d && [ ! -e x ] && [ 2 -lt 10 ] && [ a != b ] && [ -z "$NONE" ] && echo yes; [ -s x ]
A=1; B="$A  2"; echo $B "$B" #{A}x "#{NONE:-d e}" #{A:+set} $NONE. "$NONE"; A+=2; echo $A
F=d/e/deep.tar.md; echo #{F%.md} #{F%%.*} #{F%.*} #{F##*/} #{F#*/} #{F%/*}
N=$(wc -l < a.txt); echo "$N lines" $(head -2 a.txt) "$(head -2 a.txt)"; X=$(false); echo $?
export V=1 W="a b"; U=2; T=3 python3 -c "import os; print([os.environ.get(n) for n in 'VWUT'])"; unset V; echo "[$V$T]"
echo *.txt d/*/*.md */ ?.[ct]* .h* *.none '*.txt' [!a]*.csv; P='*.csv'; echo $P "$P"
for f in *.txt 'open end'; do echo "<$f>"; cp "$f" "$f.2"; done > log
if grep -q none a.txt; then echo 1; elif ! false; then echo 2; else echo 3; fi; { echo a; echo b; } | wc -l
cd d; ls; python3 one.py x; cd e; python3 ../one.py > ../../out; cd ../..; (cd d); ls | head -1
set -e; false || echo on; false && echo no; echo still; false; echo never
echo one; (exit 3); echo $?; exit 4; echo two
cd d; python3 -m json.tool <<< '{"a":1}'; python3 -m one 1; python3 - a < /dev/null; echo 'print(1)' | python3; rm -rf __pycache__
echo out > f; echo more >> f; ls absent 2> /dev/null || echo failed >&2 2> /dev/null; : > empty; cat < f
N=x; cat <<EOF > made↵$N \$N \\ "q" \n $(echo y)↵EOF↵cat <<-'EOF'↵	$N↵	EOF
python3 - one <<'EOF'↵import sys↵print(sys.argv[1:], sys.stdin.read())↵raise SystemExit(3)↵EOF
set -u; rm -rf "d/$NOPE"
echo old > z1; sleep 0.05; echo new > z2; ls -t z1 z2 | tail -n +2 | xargs rm
mkdir o; cp a.txt d; mv a.txt d/a.txt o
find . -type f -mmin +60 -delete
ls -ld d | cut -c1-12; find d -mtime +0 -delete; ls
sort a.txt > a.txt; cat < b.csv > b.csv
if grep zz a.txt | sort; then echo T; else echo F; fi; grep zz a.txt | wc -l && echo yes
set -o pipefail; grep zz a.txt | wc -l; echo $?; set +o pipefail; false | true
if false; then echo x; fi; echo $?
echo ab | sed -E 's/a|ab/X/'; echo abc | sed 's/b*/X/g'; echo 1d | grep -o '[\d]'; echo aab | grep -oE 'a*(ab)?'
Z=a.txt; zip -qj z $Z d/one.py -x '*.py'; unzip -p *.zip; rm z.zip; printf '-- x'; echo $?
seq 0 0.5 1; printf '%.2f %d\n' 2.675 010
echo x > absent/f; echo $?
for n in 1 2; do echo $n; wc -l < log; done > log; { echo a; echo b >&2; echo c; } > both 2> both
cat a.txt absent b.csv 2>&1 | grep -n absent | cut -c1; grep -r pear . > found; echo $?
IFS=$'\n'; for f in $(ls); do echo "<$f>"; done; set -a; V=1; python3 -c "import os; print(os.environ['V'])"
F=$(mktemp -d x.XXX); ls -ld $F | cut -c1-10; rmdir $F; chmod +x a.txt; cp a.txt c; ls -F; head -c 9 /dev/zero | wc -c
`
  .replaceAll("#{", "${")
  .trim()
  .split("\n")
  .map((line) => line.replaceAll("↵", "\n"));

test.skipIf(!hasGnu).each(lines)("as in Bash: %s", async (line) => {
  const { ours, gnu, stderr, refusal } = await compare(line, files, open(), scratch);
  expect(refusal).toBeUndefined();
  expect(ours).toEqual(gnu);
  expect(stderr?.ours !== "", stderr?.ours).toBe(stderr?.gnu !== "");
});

test("the host and the sandbox know the same commands", () => {
  const source = readFileSync(packagePath("src/sandbox/guest/_skillcell/commands/__init__.py"), "utf8");
  const names = [...source.matchAll(/^ {4}"\w+": "(.*)",$/gm)].flatMap(([, list]) => list.split(" "));
  expect(names.sort()).toEqual([...FILE_COMMANDS, "pip"].sort());
});

test.each([
  "ls -i",
  "sed y/a/b/ a.txt",
  "find . -perm 644",
  "date -d yesterday",
  "echo a | xargs git",
  "grep --color=always a a.txt",
  "set -n",
  "export A={a,b}",
  "python -O d/one.py",
  "python -W error d/one.py",
])("%s refuses the whole line, and does not guess", async (line) => {
  const session = open({ files });
  const result = await session.bash(`rm b.csv; ${line} 2> /dev/null | wc -l > a.txt || true`);
  expect(result).toEqual({ isError: true, text: expect.stringMatching(/^Nothing was run.*not supported/) });
  expect(session.files()).toEqual(files);
});

test.each(["X=-i; ls $X > a.txt || rm b.csv", "find . -delete -exec ls -i {} +", "echo $SECONDS > a.txt; rm b.csv"])(
  "%s is refused once that shows, and then changes nothing",
  async (line) => {
    const session = open({ files });
    expect(await session.bash(line)).toEqual({ isError: true, text: expect.stringContaining("not supported") });
    expect(session.files()).toEqual(files);
  },
);

test("sleep moves the time that later commands and calls see", async () => {
  const session = open();
  await session.bash("touch old; A=$(date +%s); sleep 2h 30; echo > new");
  const { text } = await session.bash("find . -type f -mmin +120; find . -type f -mmin -9; echo $A; date +%s");
  const [old, recent, before, after] = text.split("\n");
  expect([old, recent]).toEqual(["./old", "./new"]);
  expect(Number(after) - Number(before)).toBeGreaterThanOrEqual(7230);
});

test("a word that only looks like a path through the skill's name stays as it is", async () => {
  const { text } = await open().bash("echo a.csv | sed s/csv/text/; mkdir -p out/text/scripts; find out");
  expect(text).toBe("a.text\nout\nout/text\nout/text/scripts");
});

test("output to a file that has moved is not lost", async () => {
  const result = await open().bash("{ mv log old; echo kept; } > log");
  expect(result).toEqual({ isError: true, text: expect.stringMatching(/^kept\n.*log was moved or removed/) });
});
