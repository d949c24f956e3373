"""What resolvelib asks about packages. Where a fact is not fetched yet it is noted, and the best is assumed."""

import platform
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
def runs_here(requires_python: str | None) -> bool:
    try:
        return platform.python_version() in SpecifierSet(requires_python or "")
    except InvalidSpecifier:
        return True


class Provider(AbstractProvider[Need, Candidate, str]):
    def __init__(self, given: dict[str, Any], requests: list[Need], constraints: list[Need]) -> None:
        self.installed: dict[str, dict[str, Any]] = given["installed"]
        self.projects: dict[str, list[dict[str, Any]]] = given["projects"]
        self.headers = {int(key): HeaderParser().parsestr(text) for key, text in given["metadata"].items()}
        self.constraints = constraints
        self.unknown_projects: set[str] = set()
        self.unknown_wheels: set[int] = set()
        self.sources: dict[str, set[int | str]] = {}
        for need in requests:
            self.record(need)

    def record(self, need: Need) -> None:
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
        if any(need.requirement.url for need in needs) or (
            self.projects.get(name_of(needs[0])) == [] and name_of(needs[0]) not in self.installed
        ):
            raise Unavailable([need for need in needs if need.requirement.url] or needs)
        return lambda: (candidate for candidate in self.matches(needs + limits) if candidate not in refused)

    def matches(self, needs: list[Need]) -> Iterator[Candidate]:
        """The installed wheel, which needs no look at an index, and then the others from the newest."""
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
        allowed = set(wanted.filter(version for _, version in offered))
        yield from (Candidate(name, wheel["id"], version, extras) for wheel, version in offered if version in allowed)

    def usable(self, wheels: list[dict[str, Any]]) -> list[tuple[dict[str, Any], Version]]:
        found: list[tuple[dict[str, Any], Version]] = []
        for wheel in wheels:
            headers = self.headers.get(wheel["id"])
            if runs_here(headers["Requires-Python"] if headers else wheel.get("requiresPython")):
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
        needs = [
            Need(requirement, candidate)
            for requirement in requirements
            if not requirement.marker
            or any(requirement.marker.evaluate({"extra": extra}) for extra in candidate.extras or [""])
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
        return {
            "name": name,
            "requirement": str(need.requirement).partition(";")[0].strip(),
            "parent": f"{source.name} {source.version}" if isinstance(source, Candidate) else None,
            "requests": sorted(item for item in reached if isinstance(item, int)),
            "versions": list(dict.fromkeys(str(version) for _, version in self.usable(wheels)))[:3],
        }
