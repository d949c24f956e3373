"""Resolves requirements against what the host has fetched so far, and says what else it must fetch."""

import json
import sys
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from provider import Need, Provider, Unavailable, name_of
from resolvelib import BaseReporter, ResolutionImpossible, Resolver

MAX_ROUNDS = 20_000


def resolve(given: dict[str, Any]) -> dict[str, object]:
    needs: list[Need] = []
    constraints: list[Need] = []
    for index, request in enumerate(given["requests"]):
        try:
            requirement = Requirement(request["requirement"])
        except InvalidRequirement as error:
            return {"kind": "invalid", "request": index, "why": str(error).splitlines()[0]}
        if not requirement.marker or requirement.marker.evaluate(given["environment"]):
            (constraints if request.get("constraint") else needs).append(Need(requirement, index))

    provider = Provider(given, needs, constraints)
    answer: dict[str, object]
    try:
        chosen = Resolver(provider, BaseReporter()).resolve(needs, max_rounds=MAX_ROUNDS).mapping.values()
        dependencies: dict[str, set[str]] = {}
        for candidate in chosen:
            names = {name_of(need) for need in provider.get_dependencies(candidate)} - {candidate.name}
            dependencies.setdefault(candidate.name, set()).update(names)
        wheels = [{"id": one.id, "dependencies": sorted(dependencies[one.name])} for one in chosen if not one.extras]
        answer = {"kind": "resolved", "wheels": wheels}
    except Unavailable as error:
        answer = {"kind": "unavailable", "causes": [provider.explain(need) for need in error.needs]}
    except ResolutionImpossible as error:
        causes: list[Need] = [cause.requirement for cause in error.causes]
        causes += [limit for limit in constraints if name_of(limit) in map(name_of, causes)]
        hopeless = [need for need in causes if not any(provider.matches([need]))]
        answer = {"kind": "unavailable" if hopeless else "conflict"}
        answer["causes"] = [provider.explain(need) for need in hopeless or causes]
    # An answer that rests on a guess is no answer.
    if provider.unknown_projects or provider.unknown_wheels:
        return {
            "kind": "fetch",
            "projects": sorted(provider.unknown_projects),
            "wheels": sorted(provider.unknown_wheels),
        }
    return answer


if __name__ == "__main__":
    print(json.dumps(resolve(json.load(sys.stdin))))
