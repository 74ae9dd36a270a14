"""Read the world file and its domain. Each mistake is reported with its file and line."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from robonix_pilot.core.capability import Example
from robonix_pilot.core.policy.file import read_query
from robonix_pilot.core.policy.rules import ConditionScope
from robonix_pilot.planners.goals.keys import CallKeys, FactKeys, SearchKeys, WorldKeys
from robonix_pilot.planners.goals.pddl.domain import Domain
from robonix_pilot.planners.goals.pddl.domain_reader import read_domain
from robonix_pilot.planners.goals.pddl.formula_reader import FormulaReader
from robonix_pilot.planners.goals.pddl.formulas import Formula, Parameter
from robonix_pilot.planners.goals.pddl.syntax import PddlError, parse
from robonix_pilot.planners.goals.world import (
    CallTemplate,
    Meaning,
    Prohibition,
    Search,
    Source,
    World,
    placeholders,
)
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError, suggestion
from robonix_pilot.settings.yaml_file import Node


def load_world(path: Path | str, scope: ConditionScope) -> World:
    """Its facts can also use the readings and zones of the policy's `scope`. Raises ConfigError."""
    given = WorldKeys(yaml_file.load(path))
    domain_path = Path(path).expanduser().parent / given.domain
    domain = _load_domain(domain_path, given["domain"])
    state_nodes = given["state"].mapping() if given.state else {}
    for name, source in given.state.items():
        if (policys := scope.state.get(name, source)).match != source.match:
            raise state_nodes[name].error(f"the policy already reads {name} from {policys.match}")
    conditions = replace(scope, state={**given.state, **scope.state}).conditions

    def sources(nodes: Mapping[str, Node], key: str) -> dict[str, Source]:
        return {
            name: Source(read_query(node, conditions), f"{node.where}: {key}.{name}")
            for name, node in nodes.items()
        }

    queries, meanings = _facts(given, domain)
    actions = _by_symbol(given.actions, domain.actions, "action")
    calls = {
        name: _call(actions[name], name, one.parameters)
        if name in actions
        else CallTemplate(name, one.parameters, None, f"{domain_path}:{one.line}")
        for name, one in domain.actions.items()
    }
    return World(
        domain,
        given.state,
        {name: node.where for name, node in state_nodes.items()},
        sources(_by_symbol(given.objects, domain.types, "type"), "objects"),
        sources(queries, "facts"),
        meanings,
        calls,
        [_prohibition(node, domain) for node in given.never],
        _search(given.search, domain) if given.search else None,
    )


def _load_domain(path: Path, node: Node) -> Domain:
    try:
        with path.open("rb") as file:
            content = file.read(yaml_file.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise node.error(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(content) > yaml_file.MAX_BYTES:
        raise node.error(f"{path} is larger than {yaml_file.MAX_BYTES} bytes")
    try:
        return read_domain(b"\n".join(content.splitlines()).decode("utf-8-sig", errors="replace"))
    except PddlError as error:
        raise ConfigError(f"{path}:{error.line}: {error}") from None


def _by_symbol(nodes: Mapping[str, Node], known: Collection[str], what: str) -> dict[str, Node]:
    for name, node in nodes.items():
        if name.casefold() not in known:
            raise node.error(f"the domain has no {what} {name!r:.60}{suggestion(name, known)}")
    return {name.casefold(): node for name, node in nodes.items()}


def _facts(given: WorldKeys, domain: Domain) -> tuple[dict[str, Node], dict[str, Meaning]]:
    declared = [*domain.predicates, *domain.functions]
    queries, meanings = {}, {}
    for name, node in _by_symbol(given.facts, declared, "predicate").items():
        fact = FactKeys(node) if node.is_mapping else None
        if query := fact.from_ if fact else node:
            if name in domain.derived:
                raise node.error(f"{name} is derived in the domain, so it takes no `from`")
            queries[name] = query
        if fact and (fact.description or fact.examples):
            meanings[name] = _meaning(fact, domain)
    for name in declared:
        if name not in queries and name not in domain.derived:
            raise given["facts"].error(f"facts must say how the domain's {name} is read")
    if not meanings:
        raise given["facts"].error("no fact has a description, so no goal could be given")
    return queries, meanings


def _meaning(fact: FactKeys, domain: Domain) -> Meaning:
    name = fact.node.name.casefold()
    if name not in domain.predicates:
        raise fact.node.error(f"{name} is a function, which cannot be part of a goal")
    if not fact.description:
        raise fact.node.error(f"{name} has examples, so it needs a description")
    wanted = [one.name for one in domain.predicates[name]]
    for example in fact.examples:
        if example.arguments.keys() != set(wanted):
            listed = ", ".join(wanted) or "none"
            raise example.node.error(f"the arguments of {name} must be: {listed}")
    examples = (Example(one.instruction, one.arguments) for one in fact.examples)
    return Meaning(fact.description, tuple(examples))


def _call(node: Node, default: str, parameters: tuple[Parameter, ...]) -> CallTemplate:
    if not node.is_mapping:
        return CallTemplate(node.text().strip(), parameters, None, node.where)
    given, known = CallKeys(node), [f"${one.name}" for one in parameters]
    for value in (given.arguments or {}).values():
        for unknown in sorted(set(placeholders(value.data())) - set(known)):
            advice = f"there are: {', '.join(known) or 'none'}"
            raise value.error(f"{node.name} has no parameter {unknown!r:.60}; {advice}")
    arguments = None if given.arguments is None else given["arguments"].data() or {}
    return CallTemplate(given.capability or default, parameters, arguments, node.where)


def _condition(node: Node, domain: Domain, scope: tuple[Parameter, ...] = ()) -> Formula:
    try:
        return FormulaReader(domain, scope, any_name=True).formula(parse(node.unfolded_text()))
    except PddlError as error:
        raise node.error(f"{node.name}: {error}") from None


def _prohibition(node: Node, domain: Domain) -> Prohibition:
    condition = _condition(node, domain)
    used = domain.used_by(condition)
    for name in sorted(used & domain.recursive):
        raise node.error(f"`never` cannot use {name}, which is defined by means of itself")
    if not used & domain.changing:
        raise node.error("no action changes these facts, so this rule does nothing")
    return Prohibition(condition, node.where)


def _search(given: SearchKeys, domain: Domain) -> Search:
    fact, first = given.fact.casefold(), given.first.casefold()
    for key, name in (("fact", fact), ("first", first)):
        if key in given and (len(domain.predicates.get(name, ())) != 2 or name in domain.derived):
            raise given[key].error(f"{key} must name a fact with two parameters: thing and place")
    thing, place = parameters = domain.predicates[fact]
    visible = _condition(given.visible, domain, (place,))
    look = _call(given.look, "look", parameters) if given.look else None
    return Search(fact, thing, place, visible, look, first)
