import { joinWords, splitWords } from "./command-line.ts";
import { byId, type Child, fill, h, link, note } from "./dom.ts";
import type { Draft } from "./draft.ts";
import { showText } from "./editor.ts";
import type { OpenSkill } from "./skill.ts";

const MAX_OFFERS = 3;
const MAX_SHOWN_WORDS = 100;
const JSON_STRING = /"(?:\\.|[^"\\])*"/g;

/** Shows the arguments in their editor, and under it what the script will get. */
export function showArguments(skill: OpenSkill): void {
  const { form } = skill.draft;
  for (const other of ["json", "line"] as const) {
    const radio = Object.assign(byId<HTMLInputElement>(`form-${other}`), { checked: other === form });
    radio.onchange = () => {
      skill.editDraft({ form: other });
      showArguments(skill);
    };
  }
  const kind = form === "json" ? { name: "args.json", hint: "JSON, for sys.argv[1]" } : { hint: "such as --help" };
  const onChange = (text: string): void => {
    skill.editDraft({ [form]: text });
    showNotes(skill);
  };
  showText(skill.draft[form], { ...kind, label: "Arguments", onChange }, byId("arguments"));
  showNotes(skill);
}

/** The words of a command line, or the strings of JSON. Absent while they cannot be read. */
function wordsOf({ form, line, json }: Draft): string[] | undefined {
  try {
    return form === "line" ? splitWords(line) : (json.match(JSON_STRING) ?? []).map((text) => JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The path in `./in.csv` or `--input=in.csv`. */
const pathIn = (word: string): string => word.replace(/^(?:--?[\w-]+=)?(?:\.\/|\/work\/)?/, "");

function showNotes(skill: OpenSkill): void {
  const words = wordsOf(skill.draft);
  const chips = words?.slice(0, MAX_SHOWN_WORDS).map((word) => h("code", {}, word || '""')) ?? [];
  const count = `${words?.length} ${words?.length === 1 ? "argument" : "arguments"}:`;
  fill(byId("argument-notes"), [
    skill.draft.form === "line" && chips.length > 0 && h("p", { className: "hint words" }, count, ...chips),
    ...(words && !skill.isPad ? offersFor(skill, words) : []),
  ]);
}

/** A file that the user has added does nothing until the script is told of it. */
function offersFor(skill: OpenSkill, words: string[]): Child[] {
  const { form, json, files } = skill.draft;
  const named = words.map(pathIn);
  const samples = skill.starts.get(skill.key)?.files ?? {};
  const isNamed = (path: string): boolean =>
    named.some((word) => word === path || path.startsWith(word.replace(/\/?$/, "/")));
  const added = Object.keys(files).filter((path) => !Object.hasOwn(samples, path) && !isNamed(path));
  const inUse = [...new Set(named)].filter((path) => Object.hasOwn(files, path) || Object.hasOwn(skill.files, path));
  const write = (text: string): void => skill.editDraft({ [form]: text }, "replaced");
  const replace = (old: string, path: string): void => {
    const swap = (word: string): string => (pathIn(word) === old ? word.slice(0, -old.length) + path : word);
    if (form === "line") write(joinWords(words.map(swap)));
    else
      write(
        json.replace(JSON_STRING, (text) =>
          swap(JSON.parse(text)) === JSON.parse(text) ? text : JSON.stringify(swap(JSON.parse(text))),
        ),
      );
  };
  return added.slice(0, MAX_OFFERS).map((path) => {
    const offers = [
      ...inUse.slice(0, MAX_OFFERS).map((old) => link(`Use it in place of ${old}`, () => replace(old, path))),
      ...(form === "line" ? [link("Add it", () => write(joinWords([...words, path])))] : []),
    ];
    return note(
      "warn",
      `The arguments do not name ${path}.`,
      ...offers.flatMap((offer, at) => [at ? " · " : " ", offer]),
    );
  });
}
