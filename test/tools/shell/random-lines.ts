/** Seeded random lines over every command, option and construct of a session's shell. All paths are relative. */

import type { Files } from "./gnu.ts";

export const files: Files = {
  "d.csv": "name,n,c\nbob,10,x\nal,9,y\ncy,10,z\nal,,\nplain\n",
  "n.txt": "10\n9\n1.5\n-2\n9\n9\n1e3\nabc\n010\n 7\n+3\n-0\n.5\n9007199254740993\n9007199254740992\n",
  "h.txt": "1K\n2M\n500\n2000K\n3k\n-1G\n0M\n",
  "v.txt": "a/1.10\na/1.9\n1.0~rc\n1.0\n.x\nb-2.tar.gz\nb-2a\nb-02\n\nB\n_1\n",
  "w.txt": "ab a  b\n\n B a\nAb,c a\naab\tabab\nfoo_bar (x) a+b a.b [1] {2} a|b ^$ \\ *\nAB\nab\nab\nit's\n",
  "u.txt": "éàü x\nÉa ß\n日本\u3000語 ٣\n€1\u00a02\n",
  "crlf.txt": "a\r\nb\r\n",
  nonl: "a\nb",
  empty: "",
  "bin.dat": Uint8Array.of(97, 0, 98, 10, 97, 98, 10),
  "latin.txt": Uint8Array.of(97, 98, 10, 97, 233, 32, 98, 10, 97, 10),
  "two words": "b a\n",
  "sub/a.md": "x1\n",
  "sub/.hid": "x\n",
  "sub/deep/a.md": "x2\n",
};

/**
 * `‹name›` is one of the rule's forms, `‹name?›` one or none, and `‹name*›` up to three, with spaces between. `¦` parts
 * the forms. The order of a folder is the disk's own affair, so what depends on it is sorted.
 */
const GRAMMAR = String.raw`
text: d.csv ¦ n.txt ¦ w.txt ¦ w.txt ¦ u.txt ¦ crlf.txt ¦ nonl ¦ empty ¦ v.txt ¦ h.txt ¦ 'two words'
file: ‹text› ¦ ‹text› ¦ ‹text› ¦ ‹text› ¦ bin.dat ¦ latin.txt ¦ absent ¦ sub ¦ sub/a.md ¦ ''
input: ‹file› ¦ ‹file› ¦ ‹file› ‹file› ¦ < ‹text› ¦ ‹file› - < ‹text› ¦ *.csv sub/*.md
path: nonl ¦ d.csv ¦ sub ¦ sub/ ¦ sub/a.md ¦ sub/deep ¦ sub/deep/a.md ¦ absent ¦ new/ ¦ new/x ¦ ./nonl ¦ nonl/ ¦ sub/. ¦ 'two words' ¦ ''
count: 0 ¦ 1 ¦ 2 ¦ 3 ¦ 20
signed: ‹count› ¦ ‹count› ¦ +‹count› ¦ -‹count› ¦ 1K
cat: cat ‹input› ¦ cat -n ‹input› ¦ cat ‹text› ‹text› >> nonl ¦ cat ‹text› nonl > nonl
ending: -n ‹signed› ¦ -c ‹signed› ¦ -q ¦ --lines=‹count›
head: head ‹ending*› ‹input› ¦ head -‹count› ‹input›
tail: tail ‹ending*› ‹input› ¦ tail -‹count› ‹file› ¦ tail +‹count› ‹file›
counting: -l ¦ -w ¦ -c ¦ -m
wc: wc ‹counting*› ‹input› ¦ cat ‹text› | wc ‹counting*›
order: n ¦ r ¦ h ¦ f ¦ V
sorting: -‹order› ¦ -‹order› ¦ -u ¦ -s ¦ -t, ¦ -t ' ' ¦ -k‹count›‹order?› ¦ -k2,2‹order?› ¦ -k1,‹count›‹order?› ¦ -o nonl
sort: sort ‹sorting*› ‹input› ¦ sort -‹order› ‹sorting?› ?.txt
unique: -c ¦ -d ¦ -u ¦ -i
uniq: uniq ‹unique*› ‹file› ¦ sort -f ‹text› | uniq ‹unique*›
list: 1 ¦ 2 ¦ 1,3 ¦ 3,1 ¦ 2- ¦ -2 ¦ 2-3,1-2 ¦ 0 ¦ 3-2 ¦ 9 ¦ 1-4,2
delimiter: -d, ¦ -d' ' ¦ -d ab ¦ -da ¦ -s ¦ -d ''
cut: cut ‹delimiter*› -f‹list› ‹input› ¦ cut -c ‹list› ‹input›
set: a ¦ ab ¦ a-z ¦ A-Z ¦ '[:upper:]' ¦ '[:lower:]' ¦ '[:space:]' ¦ '[:punct:]' ¦ '[:digit:]a' ¦ '\n' ¦ ' ' ¦ '[a-c]' ¦ 'a\-c' ¦ '\\' ¦ '\141-\143' ¦ é ¦ z-a ¦ '' ¦ 'a-' ¦ '\x41' ¦ aab
translating: -d ¦ -s ¦ -c
tr: tr ‹translating*› ‹set› ‹set?› < ‹text› ¦ tr ‹set› ‹set› < w.txt
atom: a ¦ a ¦ b ¦ b ¦ ab ¦ . ¦ . ¦   ¦ A ¦ é ¦ 9 ¦ [ab] ¦ [^a] ¦ [a-c] ¦ [[:‹class›:]] ¦ [^[:‹class›:]] ¦ []a] ¦ [\d] ¦ [a-] ¦ \w ¦ \W ¦ \s ¦ \S ¦ \. ¦ \* ¦ \d ¦ \\ ¦ \[
class: alpha ¦ upper ¦ lower ¦ digit ¦ alnum ¦ space ¦ blank ¦ punct ¦ print ¦ graph ¦ cntrl ¦ xdigit
anchor: ^ ¦ $ ¦ \< ¦ \> ¦ \b
basicRepeat: * ¦ * ¦ \+ ¦ \? ¦ \{2\} ¦ \{1,2\} ¦ \{,1\} ¦ \{1,\}
basicItem: ‹atom› ¦ ‹atom› ¦ ‹atom›‹basicRepeat› ¦ ‹atom›‹basicRepeat› ¦ \(‹basicPair›\)‹basicRepeat?› ¦ + ¦ ( ¦ |
basicPair: ‹atom›‹basicRepeat?›‹atom?› ¦ ‹atom›\|‹atom›‹atom›
basic: ‹basicItem› ¦ ‹anchor?›‹basicItem›‹basicItem?›‹anchor?› ¦ ‹basicItem›‹basicItem›‹basicItem› ¦ ‹basicItem›\|‹basicItem›‹basicItem› ¦ \(‹atom›‹atom?›\)‹atom?›\1 ¦ *‹atom› ¦ a^ ¦ $a
repeat: * ¦ * ¦ + ¦ ? ¦ {2} ¦ {1,2} ¦ {,1} ¦ +? ¦ *?
item: ‹atom› ¦ ‹atom› ¦ ‹atom›‹repeat› ¦ ‹atom›‹repeat› ¦ (‹pair›)‹repeat?› ¦ (‹pair›)‹repeat?› ¦ \+ ¦ \( ¦ \|
pair: ‹atom›‹repeat?›‹atom?› ¦ ‹atom›|‹atom›‹atom› ¦ a|ab|aba ¦ ‹atom›|
extended: ‹item› ¦ ‹anchor?›‹item›‹item?›‹anchor?› ¦ ‹item›‹item›‹item› ¦ ‹item›|‹item›‹item› ¦ (‹atom›)‹atom?›\1 ¦ a{ ¦ a) ¦ (a
pattern: '‹basic›' ¦ -E '‹extended›' ¦ -F '‹atom›‹atom?›' ¦ -e '‹basic›' -e '‹basic›' ¦ -P '‹perl›'
perl: \d+ ¦ \w+ ¦ a.*?b ¦ (?<=a)b ¦ a|ab ¦ [[:upper:]]\S ¦ \bab\b
plain: a ¦ ab ¦ 9 ¦ x ¦ zz ¦ '' ¦ '^$'
grepping: -i ¦ -v ¦ -n ¦ -c ¦ -l ¦ -L ¦ -o ¦ -q ¦ -s ¦ -w ¦ -x ¦ -h ¦ -H ¦ -a ¦ -I ¦ -m‹count› ¦ -A‹count› ¦ -B1 ¦ -C‹count› ¦ --color=never
choosing: --include='*.md' ¦ --exclude='[a-n]*' ¦ --exclude-dir=deep ¦ --exclude-dir=sub ¦ --include='?.txt' ¦ -l ¦ -c ¦ -h
matching: -i ¦ -w ¦ -x ¦ -c
grep: grep ‹grepping*› ‹plain› ‹input› ¦ grep ‹grepping*› ‹plain› ‹input› ¦ grep -r ‹choosing*› x ‹path?› | sort ¦ grep a ‹text› nonl >> nonl
regex: grep -o ‹pattern› w.txt u.txt ¦ grep ‹matching?› ‹pattern› w.txt u.txt ¦ sed 's/‹basic›/<&>/‹sedFlag?›' w.txt u.txt ¦ sed -E 's/‹extended›/<&>/‹sedFlag?›' w.txt u.txt ¦ sed -E 's/(‹pair›)(‹pair›)/<\1:\2>/g' w.txt ¦ LC_ALL=C sed -E 's/‹extended›/<&>/g' u.txt
sedFlag: g ¦ g ¦ I ¦ p ¦ gi
address: 1 ¦ 2 ¦ 4 ¦ $ ¦ /a/ ¦ /^$/ ¦ /9/ ¦ /B/I ¦ 0
lines: ‹address› ¦ ‹address›,‹address› ¦ ‹address›! ¦ ‹address›,‹address›!
new: X ¦ [&] ¦ \& ¦ \n ¦ \t ¦ \\ ¦ \/ ¦ \0 ¦ \1 ¦ \x41 ¦ é ¦ ;
edit: ‹lines?›p ¦ ‹lines›d ¦ ‹address›q ¦ ‹lines?›s/‹atom›/‹new?›/‹sedFlag?› ¦ s|a\|b|X| ¦ s,\,,;,g ¦ s/[/]/-/ ¦ s/\t/T/ ¦ s/\r$// ¦ s/$/‹new›/ ¦ s/^/ /
editing: -n ¦ -n ¦ -E ¦ -i ¦ -i.bak ¦ -ni
sed: sed ‹editing?› '‹edit›' ‹input› ¦ sed ‹editing?› '‹edit›;‹edit›' ‹text› ‹text?› ¦ sed -e '‹edit›' -e '‹edit›' ‹file›
listing: -a ¦ -A ¦ -1 ¦ -R ¦ -d ¦ -r ¦ -F ¦ -p ¦ -t
ls: ls ‹listing*› ‹path*› ¦ ls -S ‹listing?› *.* ¦ ls -l ‹listing?› *.txt | cut -c1-10 ¦ ls -lh ?.txt nonl | tr -s ' ' | cut -d' ' -f1,2,5- ¦ du -b ‹text› ‹text›
name: '*.md' ¦ '[a-n]*' ¦ '[^a-n]*' ¦ '[!s]*' ¦ '*[[:space:]]*' ¦ 'D*' ¦ sub ¦ '\n*' ¦ '.*' ¦ '*/deep*'
finding: -name ‹name› ¦ -iname ‹name› ¦ -path ‹name› ¦ -type f ¦ -type d ¦ -empty ¦ -type f -size ‹age›c ¦ -type f -size -1k ¦ -type f -mmin ‹age› ¦ -type f -mtime ‹count› ¦ -type f -mtime +‹count› ¦ -type f -mtime -‹count› ¦ -type f -newer h.txt ¦ ! ‹finding› ¦ \( ‹finding› -o ‹finding› \) ¦ -name deep -prune -o ¦ -a
age: +60 ¦ -60 ¦ 25 ¦ 26 ¦ +25 ¦ -26 ¦ +26 ¦ -25
action: -print ¦ -delete ¦ -type f -exec wc -l {} \; ¦ -type f -exec rm {} + ¦ -exec false \; ¦ -exec false {} + ¦ -exec echo x{}y \;
depth: -maxdepth ‹count› ¦ -mindepth ‹count›
find: set -o pipefail; find . ‹depth?› ‹finding*› ‹action?› | sort ¦ set -o pipefail; find ‹path› ‹depth?› ‹finding?› ‹action?› | sort
mode: 600 ¦ 755 ¦ +x ¦ u+x,go-r ¦ a=rwx ¦ g=u ¦ o+X ¦ +w ¦ go=
making: -p ¦ -v ¦ -m 700
placing: -f ¦ -n ¦ -T ¦ -t sub ¦ -v
copying: -r ¦ -r ¦ -a ¦ -p ¦ -n ¦ -f ¦ -T ¦ -t sub
removing: -r ¦ -f ¦ -d ¦ -rf
change: mkdir ‹making*› ‹path› ‹path?› ¦ rmdir -v ‹path› ¦ touch ‹path› ‹path?› ¦ touch ‹text›; ls -t | head -1 ¦ chmod ‹mode› ‹path› ¦ chmod -R ‹mode› nonl sub/deep/a.md ¦ chmod -v ‹mode› ‹text› ¦ rm ‹removing*› ‹path› ‹path?› ¦ rm -v ‹removing?› ‹text› ¦ echo x | tee ‹path*› ¦ echo x | tee -a ‹text›
cp: cp ‹copying*› ‹path› ‹path› ‹path?› ¦ cp -v ‹text› ‹path› ¦ chmod ‹mode› nonl; cp ‹copying?› nonl ‹path›; ls -t d.csv nonl sub/a.md
mv: mv ‹placing*› ‹path› ‹path› ‹path?› ¦ mkdir o; mv ‹placing?› ‹path› ‹path› o
escape: \n ¦ \t ¦ \\ ¦ \101 ¦ \0101 ¦ \x41 ¦ \c ¦ \u00e9 ¦ \q ¦ \" ¦ \e ¦ a ¦ é ¦ \0
echoing: -n ¦ -e ¦ -E ¦ -ne ¦ --
fieldFlag: - ¦ 0 ¦ + ¦   ¦ #
width: 1 ¦ 6 ¦ .0 ¦ .2 ¦ 8.3 ¦ .20
conversion: s ¦ s ¦ d ¦ d ¦ i ¦ x ¦ X ¦ o ¦ u ¦ f ¦ f ¦ e ¦ g ¦ b
field: %‹fieldFlag?›‹width?›‹conversion› ¦ %‹conversion› ¦ %% ¦ ‹escape›
value: 0 ¦ 7 ¦ -3 ¦ 010 ¦ 08 ¦ 0x1f ¦ 2.675 ¦ 0.5 ¦ 1e6 ¦ 0.00001234 ¦ 1234567.891 ¦ abc ¦ éé ¦ '' ¦ "'a" ¦ 1_0 ¦ 'a‹escape›'
number: 0 ¦ 1 ¦ 3 ¦ -2 ¦ 0.5 ¦ 0.1 ¦ 1.25 ¦ -0.5 ¦ 010 ¦ 2.0
print: echo ‹echoing*› '‹escape›‹escape›' x ¦ printf '‹field›|‹field?›\n' ‹value*› ¦ printf '‹field›|‹field?›\n' ‹value*› ¦ seq ‹number› ‹number?› ‹number?›
operand: a ¦ '' ¦ 1 ¦ 02 ¦ -1 ¦ ! ¦ -n ¦ =
check: ‹operand› ¦ -z ‹operand› ¦ -n ‹operand› ¦ -e ‹path› ¦ -f ‹path› ¦ -d ‹path› ¦ -s ‹file› ¦ -x ‹path› ¦ -w ‹path› ¦ ‹operand› = ‹operand› ¦ ‹operand› != ‹operand› ¦ ‹operand› -lt ‹operand› ¦ ‹count› -ge ‹count› ¦ ! ‹check›
test: [ ‹check› ] ¦ test ‹check› -a ‹check› ¦ [ ‹check› -o ‹check› -a ‹check› ]
passing: -n‹count› ¦ -r ¦ -0 ¦ -I{}
small: basename ‹path› ‹plain?› ¦ dirname ‹path› a//b ¦ realpath ‹path› ¦ realpath -m ‹path› ¦ base64 ‹file› ¦ base64 -w‹count› ‹text› | base64 -d ¦ base64 -d ‹text› ¦ md5sum ‹input› ¦ sha256sum ‹input› ¦ xargs ‹passing*› printf '<%s>' {} < ‹text› ¦ echo "a 'b c' \"\" d\\ e" | xargs ‹passing?› printf '<%s>' {} ¦ ls | xargs ‹passing?› wc -l
member: nonl ¦ sub ¦ sub/ ¦ ./sub/deep ¦ sub/a.md ¦ sub/deep/a.md ¦ w.txt ¦ absent ¦ 'two words'
zipping: -r ¦ -r ¦ -j ¦ -D ¦ -0 ¦ -9
unzipping: -q ¦ -o ¦ -n ¦ -j
taring: --exclude='*.md' ¦ --exclude=deep ¦ --exclude=sub/deep ¦ -z ¦ -C sub
archive: zip -q z nonl; zip -qu z ‹member›; echo $?; unzip -qql z; rm z.zip ¦ zip -q ‹zipping*› z ‹member› ‹member›; echo $?; unzip -qql z | sort; rm z.zip ¦ chmod 750 nonl; zip -q z nonl w.txt sub/a.md; unzip ‹unzipping*› z -d o ‹member?›; echo $?; rm z.zip ¦ zip z nonl w.txt; unzip -l z; unzip -t z; unzip -p z ‹member›; echo $?; rm z.zip ¦ tar -cf t ‹taring*› ‹member› ‹member›; echo $?; tar tf t | sort; rm t ¦ chmod 750 nonl; tar cfz t nonl sub; mkdir o; tar -xvf t -C o ‹member?› | sort; tar tvf t nonl | tr -s ' ' | cut -d' ' -f1,3-; rm t
letter: a ¦ a ¦ b ¦ b ¦ c ¦ d
letters: ‹letter*› ‹letter*› ‹letter*› ‹letter*› ‹letter*› ‹letter*›
diff: diff ‹file› ‹file› ¦ diff -u ‹text› ‹text› ¦ diff -q ‹file› ‹file› ¦ printf '%s\n' ‹letters› > x; printf '%s\n' ‹letters› > y; diff x y; diff -u x y | tail -n +3
variable: A ¦ B ¦ E ¦ NONE
wildcard: * ¦ ? ¦ .* ¦ *. ¦ */ ¦ a ¦ [a-c] ¦ [!a]* ¦ \* ¦ '*' ¦ "$A" ¦ $B ¦ *[[:space:]] ¦ ?*t
default: - ¦ :- ¦ + ¦ :+ ¦ = ¦ := ¦ :?
trim: # ¦ ## ¦ % ¦ %%
expansion: $‹variable› ¦ §{‹variable›} ¦ §{‹variable›‹default›‹fallback?›} ¦ §{‹variable›‹trim›‹wildcard›} ¦ $(‹simple›) ¦ $? ¦ $# ¦ $@ ¦ $1 ¦ $(< nonl)
fallback: x ¦ x y ¦ 'x y' ¦ "x  y" ¦ $A ¦ "$A" ¦ *.csv ¦ a\ b ¦ ~
part: a ¦ ‹expansion› ¦ ‹expansion› ¦ "‹expansion›" ¦ "a ‹expansion›" ¦ '' ¦ 'a b' ¦ \* ¦ *.csv ¦ ?.t* ¦ [n-w].txt ¦ [!d].* ¦ sub/* ¦ */ ¦ */*/* ¦ sub/.* ¦ {a,b} ¦ {,x} ¦ {1..3} ¦ {c..a} ¦ {08..10..2} ¦ {*.csv,z} ¦ $'\t' ¦ ~ ¦ ~/x ¦ x= ¦ : ¦ [
word: ‹part› ¦ ‹part› ¦ ‹part›‹part›
assignment: A='a  b.c.txt' ¦ A=' x ' ¦ B='*.csv' ¦ B=sub/deep/a.md ¦ E= ¦ A=‹word› ¦ A+=‹word› ¦ export B=‹word› ¦ unset ‹variable› ¦ IFS=, A=a,,b, ¦ IFS=': ' B='a : b:'
words: ‹assignment›; ‹assignment›; printf '<%s>' ‹word› ‹word*› ¦ ‹assignment›; cat <<< ‹word› ¦ ‹assignment›; cat <<-EOF↵	‹expansion› \$ \a "'↵	EOF↵
simple: true ¦ false ¦ echo a ¦ echo 'b  c' ¦ cat nonl ¦ grep zz d.csv ¦ ls absent ¦ echo $? ¦ exit 3 ¦ echo $NONE ¦ A=1 ¦ A=$(false) ¦ echo "$A" ¦ cd sub ¦ cd absent ¦ pwd
redirection: > out ¦ >> out ¦ > nonl ¦ >> nonl ¦ 2> /dev/null ¦ > /dev/null ¦ >&2 ¦ > new/x ¦ > sub ¦ > $NONE ¦ > *.csv ¦ >| nonl ¦ > absent/../x
command: ‹simple› ¦ ‹simple› ¦ ‹simple› ‹redirection› ¦ ‹simple› | ‹filter› ¦ ! ‹simple› ¦ ‹compound› ¦ ‹compound› ¦ ‹compound› ‹redirection› ¦ ‹compound› | ‹filter› ¦ cat < ‹file› ‹redirection?› ¦ echo "$(‹simple›; ‹simple›)"
filter: cat ¦ wc -l ¦ sort ¦ grep -x a
commands: ‹command› ¦ ‹simple›; ‹simple› ¦ ‹simple› && ‹command› ¦ ‹simple› || ‹command› ¦ ‹simple› && ‹simple› || ‹simple›
compound: ( ‹commands› ) ¦ { ‹commands›; } ¦ if ‹commands›; then ‹commands›; fi ¦ if ‹simple›; then ‹simple›; elif ‹simple›; then ‹simple›; else ‹simple›; fi ¦ for A in ‹letter*›; do ‹commands›; done
option: set -e; ¦ set -u; ¦ set -o pipefail; ¦ set -euo pipefail; ¦ set -C; ¦ set -f; ¦ set -x; ¦ set +e;
flow: ‹option?› ‹commands›; echo $?; ‹commands›; echo $?
builtIn: cd ‹path›; pwd; cd -; echo $OLDPWD ¦ cd ‹path› ‹path› ¦ exit ‹value› ¦ export ‹value› A=1; echo $? $A ¦ command -v cd echo absent ¦ command -v absent ¦ A=1; unset -v A ‹value›; echo $? $A
`;

const rules = new Map(
  GRAMMAR.trim()
    .replaceAll("§", "$")
    .split("\n")
    .map((rule) => {
      const [name, forms] = rule.split(/: (.*)/);
      return [name, forms.split(" ¦ ")];
    }),
);

export const subjects =
  "cat head tail wc sort uniq cut tr grep regex sed ls find change cp mv print test small archive diff words flow builtIn".split(
    " ",
  );

export function randomLines(subject: string, seed: number, count: number): string[] {
  let state = seed;
  const below = (limit: number): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const expand = (name: string): string => {
    const forms = rules.get(name) as string[];
    return forms[below(forms.length)].replace(/‹(\w+)([?*]?)›/g, (_, inner, times) =>
      Array.from({ length: times ? below(times === "?" ? 2 : 4) : 1 }, () => expand(inner)).join(" "),
    );
  };
  return Array.from({ length: count }, () => expand(subject).replaceAll("↵", "\n"));
}
