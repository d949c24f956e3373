"""Reports what each script needs, with the skill's own modules that it imports. Nothing is imported or run."""

import json
import posixpath
import sys
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from catalog import IMPORTS, WHEELS, prefixes
from grants import clues
from installed import folder_modules, native_modules
from source import Import, Source, read_source

SKILL = Path("skill")
NEEDS_PROCESS = {"network", "subprocess", "native_code", "unavailable_module"}


@dataclass(frozen=True, order=True)
class Finding:
    file: str
    line: int
    kind: str
    name: str
    optional: bool = False


@cache
def parse(file: str) -> Source | Finding:
    try:
        return read_source((SKILL / file).read_bytes())
    except SyntaxError as error:
        return Finding(file, error.lineno or 1, "syntax_error", error.msg)
    except (ValueError, RecursionError, MemoryError) as error:
        return Finding(file, 1, "syntax_error", str(error) or "too complex to parse")


@cache
def clues_in(file: str) -> set[tuple[str, str]]:
    return set(clues((SKILL / file).read_bytes())) if isinstance(parse(file), Source) else set()


class Auditor:
    def __init__(self, installed: list[str], for_host: list[str]) -> None:
        self.files = {path.relative_to(SKILL).as_posix() for path in SKILL.rglob("*.py")}
        self.folders = sorted({parent.as_posix() for file in self.files for parent in Path(file).parents})
        self.wheels = folder_modules()
        self.installed = {*installed, *for_host, *self.wheels}
        # The package folder has these only for confined processes.
        self.host_only = set(for_host) - self.wheels
        self.native = native_modules("packages") - self.wheels if installed else set()

    def files_in(self, folder: str, statement: Import) -> list[str]:
        names = [*prefixes(statement.module), *(f"{statement.module}.{name}" for name in statement.names)]
        stems = [posixpath.normpath(f"{folder}/{name.replace('.', '/')}") for name in names]
        return [file for stem in stems for file in (f"{stem}.py", f"{stem}/__init__.py") if file in self.files]

    def local_files(self, statement: Import, importer: str, script: str) -> list[str]:
        if statement.level:
            return self.files_in(importer + "/.." * statement.level, statement)
        top = statement.module.partition(".")[0]
        folders = [f"{script}/.."]
        if top not in sys.stdlib_module_names and top not in IMPORTS and top not in WHEELS | self.installed:
            # Scripts reach their other folders through `python -m` or `sys.path`.
            folders += [f"{importer}/..", *self.folders]
        return next((found for folder in folders if (found := self.files_in(folder, statement))), [])

    def import_kinds(self, top: str) -> list[str]:
        kinds = [IMPORTS[top]] if top in IMPORTS else []
        if top in sys.stdlib_module_names or top in ("__main__", "skillcell"):
            return kinds or ([] if top in sys.modules or find_spec(top) else ["unavailable_module"])
        if top in self.wheels:
            kinds = [kind for kind in kinds if kind != "native_code"]
        elif top in self.host_only:
            kinds.append("native_code")
        elif top in self.native and top in WHEELS:
            return [*kinds, "missing_package"]
        elif top in self.native:
            kinds.append("native_code")
        return [*kinds, "installed_package" if top in self.installed else "missing_package"]

    def findings(self, script: str, reached: list[tuple[str, bool]]) -> Iterator[Finding]:
        """Adds to `reached` each file that the script imports, and whether it can do without."""
        for file, optional in reached:
            source = parse(file)
            if isinstance(source, Finding):
                yield source
                continue
            for kind, name, place in source.uses:
                if file == script or not place.main_only:
                    yield Finding(file, place.line, kind, name, optional)
            for statement in source.imports:
                if file != script and statement.place.main_only:
                    continue
                guarded = optional or statement.place.optional
                local = self.local_files(statement, file, script)
                reached += [(other, guarded) for other in local if not {(other, False), (other, guarded)} & {*reached}]
                if not local and not statement.level:
                    top = statement.module.partition(".")[0]
                    yield from (
                        Finding(file, statement.place.line, kind, top, guarded) for kind in self.import_kinds(top)
                    )

    def report(self, script: str) -> dict[str, object]:
        reached = [(script, False)]
        findings = sorted(set(self.findings(script, reached)))
        report: dict[str, Any] = {
            "script": script,
            "verdict": verdict(findings),
            "findings": [asdict(finding) for finding in findings],
        }
        sources = [source for file, _ in reached if isinstance(source := parse(file), Source)]
        report["starts"] = [path for source in sources for path in source.starts]
        report["loads"] = [posixpath.relpath(file, f"{script}/..") for file, _ in reached[1:]]
        report["hasMain"] = isinstance(own := parse(script), Source) and own.has_main
        # A script that it starts may send what this one names.
        online = bool(report["starts"]) or any(finding.kind == "network" for finding in findings)
        files = [file for file, _ in reached if online or b"skillcell" in (SKILL / file).read_bytes()]
        for kind, name in sorted({clue for file in files for clue in clues_in(file)}):
            if online or kind == "functions":
                report.setdefault("names", {}).setdefault(kind, []).append(name)
        return report


def verdict(findings: list[Finding]) -> str:
    required = {finding.kind for finding in findings if not finding.optional}
    if "syntax_error" in required:
        return "invalid"
    if required & NEEDS_PROCESS:
        return "needs_process"
    if "missing_package" in required:
        return "needs_packages"
    return "may_fit" if any(finding.kind != "installed_package" for finding in findings) else "fits"


def main() -> None:
    warnings.simplefilter("ignore", SyntaxWarning)
    request = json.load(sys.stdin)
    auditor = Auditor(request["installed"], request["forHost"])
    print(json.dumps([auditor.report(script) for script in request["scripts"]]))


if __name__ == "__main__":
    main()
