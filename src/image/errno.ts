/**
 * The interpreter's C code has Emscripten's error numbers, where a missing file is 44. Scripts print these numbers and
 * compare them with literals, so Python sees those of Linux. `guest/_skillcell/compat/errors.py` is the other half.
 */

import { bodyOf, call, callees, get, i32, Op, returnIf, rewrite } from "./wasm/instructions.ts";
import type { Body, Func, Program } from "./wasm/parse.ts";

/** Each of Emscripten's numbers, with that of Linux. */
export const errorNumbers: number[][] = `
  1:7 2:13 3:98 4:99 5:97 6:11 7:114 8:9 9:74 10:16 11:125 12:10 13:103 14:111 15:104 16:35 17:89 18:33 19:122 20:17
  21:14 22:27 23:113 24:43 25:84 26:115 27:4 28:22 29:5 30:106 31:21 32:40 33:24 34:31 35:90 36:72 37:36 38:100 39:102
  40:101 41:23 42:105 43:19 44:2 45:8 46:37 47:67 48:12 49:42 50:92 51:28 52:38 53:107 54:20 55:39 56:131 57:88 59:25
  60:6 61:75 62:130 63:1 64:32 65:71 66:93 67:91 68:34 69:30 70:29 71:3 72:116 73:110 74:26 75:18 100:60 101:59 102:57
  103:56 104:55 105:15 106:44 107:46 108:47 109:48 110:49 111:50 112:51 113:52 114:53 115:54 116:61 117:62 118:63
  119:64 120:65 121:66 122:68 123:69 124:70 125:73 126:76 127:77 128:78 129:79 130:80 131:81 132:82 133:83 134:85
  135:86 136:87 137:94 138:95 139:96 140:108 141:109 142:112 143:117 144:118 145:119 146:120 147:121 148:123 149:124
  150:126 151:127 152:128 153:129 154:132 155:133 156:45
`
  .trim()
  .split(/\s+/)
  .map((pair) => pair.split(":").map(Number));

/** Makes the functions that turn `errno` into an exception see its Linux number. */
export function translateErrors({ functions, exports, types }: Program): void {
  const indexOf = (name: string): number => exports.get(name) as number;
  const strerror = indexOf("strerror");
  const lookup = (pairs: number[][]): number[] => {
    const cases = pairs.map(([from = 0, to = 0]) => [get(0), i32(from), Op.eq, returnIf(i32(to))]);
    return call(functions.push({ type: (functions[strerror] as Func).type, body: bodyOf(cases, get(0)) }) - 1);
  };
  const toLinux = lookup(errorNumbers);
  const fromLinux = lookup(errorNumbers.map((pair) => pair.toReversed()));
  const address = call(indexOf("__errno_location"));
  const convert = (how: number[]): number[] => [address, address, Op.load, 2, 0, how, Op.firstStore, 2, 0].flat();

  for (const [name, index] of exports) {
    if (!name.startsWith("PyErr_SetFromErrno")) continue;
    const { type, body } = functions[index] as Func & { body: Body };
    if (!callees(body.code).has(strerror)) continue;
    body.code = rewrite(body.code, (op, callee) =>
      op === Op.call && callee === strerror ? [...fromLinux, ...call(strerror)] : undefined,
    );
    const inner = call(functions.push({ type, body }) - 1);
    const parameters = types[type]?.params.flatMap((_, local) => get(local)) ?? [];
    functions[index] = { type, body: bodyOf(convert(toLinux), parameters, inner, convert(fromLinux)) };
  }
}
