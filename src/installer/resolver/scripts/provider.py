"""What resolvelib asks about packages. Where a fact is not fetched yet it is noted, and the best is assumed."""

import platform
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.parser import HeaderParser
from functools import cache
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from resolvelib import AbstractProvider

# How many releases of one project may need a version that cannot be had, before the search ends with that cause.
MAX_DEAD_ENDS = 25
# On Emscripten these would send requests through JavaScript. The sandbox has them use sockets, as they do on Linux.
AS_ON_LINUX = {"httpx2"}


@dataclass(frozen=True)
class Candidate:
    name: str
    # Both are None for a project whose wheels are not known yet.
    id: int | None
    version: Version | None
    extras: frozenset[str]


@dataclass(frozen=True)
class Need:
    requirement: Requirement
    # The index of a request, or the wheel that has this dependency.
    source: int | Candidate


class Unavailable(Exception):
    """No wheel can satisfy these. Going back to ever older releases of what needs them would help nobody."""

    def __init__(self, needs: Sequence[Need]) -> None:
        self.needs = needs


def name_of(need: Need) -> str:
    return canonicalize_name(need.requirement.name)


def source_of(need: Need) -> int | str:
    return need.source.name if isinstance(need.source, Candidate) else need.source


@cache
def runs_on(python: str, requires_python: str | None) -> bool:
    try:
        return python in SpecifierSet(requires_python or "")
    except InvalidSpecifier:
        return True


class Provider(AbstractProvider[Need, Candidate, str]):
    def __init__(self, given: dict[str, Any], requests: list[Need], constraints: list[Need]) -> None:
        self.installed: dict[str, dict[str, Any]] = given["installed"]
        self.projects: dict[str, list[dict[str, Any]]] = given["projects"]
        self.headers = {int(key): HeaderParser().parsestr(text) for key, text in given["metadata"].items()}
        self.aliases: dict[str, str] = given["aliases"]
        self.unbuildable: list[str] = given["unbuildable"]
        # The values of markers for the host's Python. Without any, they are the sandbox's own.
        self.environment: dict[str, str] = given["environment"]
        self.python = re.sub(r"[^\d.].*", "", self.environment.get("python_full_version", platform.python_version()))
        self.constraints = constraints
        self.dead_ends: dict[str, set[Version | None]] = {}
        self.unknown_projects: set[str] = set()
        self.unknown_wheels: set[int] = set()
        self.sources: dict[str, set[int | str]] = {}
        for need in requests:
            self.record(need)
        for limit in constraints:
            self.follow_alias(limit)

    def follow_alias(self, need: Need) -> None:
        need.requirement.name = self.aliases.get(name_of(need), need.requirement.name)

    def record(self, need: Need) -> None:
        self.follow_alias(need)
        self.sources.setdefault(name_of(need), set()).add(source_of(need))

    def identify(self, requirement_or_candidate: Need | Candidate) -> str:
        """A project with extras is a project of its own, which depends on the plain one."""
        item = requirement_or_candidate
        name, extras = (name_of(item), item.requirement.extras) if isinstance(item, Need) else (item.name, item.extras)
        return ",".join([name, *sorted(extras)])

    def get_preference(
        self, identifier: str, resolutions: object, candidates: object, information: Any, backtrack_causes: Any
    ) -> tuple[bool, bool, str]:
        pinned = any("==" in str(entry.requirement.requirement.specifier) for entry in information[identifier])
        return (
            not pinned,
            all(self.identify(cause.requirement) != identifier for cause in backtrack_causes),
            identifier,
        )

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[Need]],
        incompatibilities: Mapping[str, Iterator[Candidate]],
    ) -> Callable[[], Iterator[Candidate]]:
        needs = list(requirements[identifier])
        limits = [limit for limit in self.constraints if name_of(limit) == name_of(needs[0])]
        refused = set(incompatibilities[identifier])
        if hopeless := [need for need in needs if self.is_hopeless(need)]:
            raise Unavailable(hopeless)
        return lambda: (candidate for candidate in self.matches(needs + limits) if candidate not in refused)

    def is_hopeless(self, need: Need) -> bool:
        """Whether nothing satisfies it, and an older release of what needs it is unlikely to fare better."""
        name = name_of(need)
        if need.requirement.url:
            return True
        if name not in self.projects or any(self.matches([need])):
            return False
        wheels = [wheel for wheel in self.projects[name] if not wheel.get("source")]
        if name not in self.installed:
            # A project that needs a compiler may have a pure wheel from the day when its name was registered.
            needs_compiler = name in self.unbuildable and not any(wheel["compiled"] for wheel in wheels)
            if needs_compiler or not self.projects[name]:
                return True
        if not isinstance(need.source, Candidate):
            return False
        tried = self.dead_ends.setdefault(need.source.name, set())
        tried.add(need.source.version)
        return len(tried) > MAX_DEAD_ENDS

    def matches(self, needs: list[Need]) -> Iterator[Candidate]:
        """The installed wheel, which needs no look at an index, then the others from the newest, then sources."""
        name, extras = name_of(needs[0]), frozenset(needs[0].requirement.extras)
        wanted = SpecifierSet(",".join(filter(None, (str(need.requirement.specifier) for need in needs))))
        exact = any(part.operator in ("==", "===") and "*" not in part.version for part in wanted)
        if name in self.installed:
            for wheel, version in self.usable([self.installed[name]]):
                if wanted.contains(version, prereleases=True):
                    yield Candidate(name, wheel["id"], version, extras)
        if name not in self.projects:
            self.unknown_projects.add(name)
            yield Candidate(name, None, None, extras)
            return
        offered = self.usable([wheel for wheel in self.projects[name] if exact or not wheel.get("yanked")])
        offered.sort(key=lambda pair: bool(pair[0].get("source")))
        if name in self.unbuildable:
            # After one build has failed, no other release is tried.
            offered = [pair for pair in offered if not pair[0].get("source") or pair[0]["id"] in self.headers]
        allowed = set(wanted.filter(version for _, version in offered))
        yield from (Candidate(name, wheel["id"], version, extras) for wheel, version in offered if version in allowed)

    def usable(self, wheels: list[dict[str, Any]]) -> list[tuple[dict[str, Any], Version]]:
        found: list[tuple[dict[str, Any], Version]] = []
        for wheel in wheels:
            headers = self.headers.get(wheel["id"])
            if runs_on(self.python, headers["Requires-Python"] if headers else wheel.get("requiresPython")):
                with suppress(InvalidVersion):
                    found.append((wheel, Version(wheel["version"])))
        return sorted(found, key=lambda pair: pair[1], reverse=True)

    def is_satisfied_by(self, requirement: Need, candidate: Candidate) -> bool:
        version = candidate.version
        return version is None or requirement.requirement.specifier.contains(version, prereleases=True)

    def get_dependencies(self, candidate: Candidate) -> list[Need]:
        if candidate.id is None:
            return []
        if candidate.id not in self.headers:
            self.unknown_wheels.add(candidate.id)
            return []
        lines = self.headers[candidate.id].get_all("Requires-Dist", [])
        try:
            requirements = [Requirement(" ".join(line.split())) for line in lines]
        except InvalidRequirement as error:
            raise SystemExit(f"{candidate.name} {candidate.version} has a malformed dependency: {error}") from None
        system = (
            {"sys_platform": "linux"} if candidate.name in AS_ON_LINUX and not self.environment else self.environment
        )
        needs = [
            Need(requirement, candidate)
            for requirement in requirements
            if not requirement.marker
            or any(requirement.marker.evaluate({**system, "extra": extra}) for extra in candidate.extras or [""])
        ]
        for need in needs:
            self.record(need)
        if candidate.extras:
            needs.append(Need(Requirement(f"{candidate.name}=={candidate.version}"), candidate))
        return needs

    def explain(self, need: Need) -> dict[str, object]:
        """A requirement, with the requests that led to it and the versions that there are."""
        source = need.source
        reached: list[int | str] = [source_of(need)]
        for item in reached:
            if isinstance(item, str):
                reached += self.sources.get(item, set()).difference(reached)
        name = name_of(need)
        wheels = [*self.projects.get(name, []), *([self.installed[name]] if name in self.installed else [])]
        wheels = [wheel for wheel in wheels if not (wheel.get("source") and name in self.unbuildable)]
        return {
            "name": name,
            "requirement": str(need.requirement).partition(";")[0].strip(),
            "parent": f"{source.name} {source.version}" if isinstance(source, Candidate) else None,
            "requests": sorted(item for item in reached if isinstance(item, int)),
            "versions": list(dict.fromkeys(str(version) for _, version in self.usable(wheels)))[:3],
        }
