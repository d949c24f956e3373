/**
 * Fortran takes the length of each string as a further argument. C callers leave those out, which a processor
 * forgives and WebAssembly does not. So each routine gets an entry point without them.
 */

/** scipy's build can put a prefix before the name of every routine that it calls. */
export const PREFIX = "scipy_";

const C_TYPES: Record<string, string> = {
  void: "void",
  i32: "int",
  float: "float",
  double: "double",
  "{ float, float }": "float _Complex",
  "{ double, double }": "double _Complex",
};

/**
 * scipy calls none of these. The first five read a whole name, where every other string is an option of which one
 * letter counts. The last two need Flang's runtime library.
 */
const NOT_EXPORTED = /^(ilaenv|ilaenv2stage|iparmq|iparam2stage|lsamen|.bdsvdx|.gesvdx)_$/;

const DEFINITION = /^define [^@{]*?(void|i32|float|double|\{ \w+, \w+ \}) @([a-z0-9_]+_)\((.*)\)/gm;

/** C source, from the LLVM IR of the routines. */
export function entryPoints(modules: string[]): string {
  const definitions = modules.flatMap((ir) => [...ir.matchAll(DEFINITION)]);
  return definitions
    .map(([, result = "", name = "", parameters = ""]) => {
      const type = C_TYPES[result];
      if (!type || NOT_EXPORTED.test(name)) return "";
      const pointers = Array.from(parameters.matchAll(/\bptr\b/g), (_, index) => `p${index}`);
      const lengths = Array.from(parameters.matchAll(/\bi64\b/g), () => "1");
      const declared = pointers.map((pointer) => `void *${pointer}`);
      return `${type} ${name}(${[...declared, ...lengths.map(() => "long long")]});
__attribute__((export_name("${PREFIX}${name}"))) ${type} ${PREFIX}${name}(${declared}) {
  ${type === "void" ? "" : "return "}${name}(${[...pointers, ...lengths]});
}
`;
    })
    .join("");
}
