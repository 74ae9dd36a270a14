"""Reads a domain. What the pilot cannot honour is refused by name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.planners.goals.pddl.action_reader import TOTAL_COST, read_action
from robonix_pilot.planners.goals.pddl.domain import OBJECT, Action, Derived, Domain, Signatures
from robonix_pilot.planners.goals.pddl.formula_reader import (
    FormulaReader,
    read_parameters,
    read_type,
    typed_list,
)
from robonix_pilot.planners.goals.pddl.formulas import Formula, Parameter, any_of, literals, negated
from robonix_pilot.planners.goals.pddl.syntax import Expression, PddlError, parse
from robonix_pilot.settings.errors import suggestion

# Many domains declare `:fluents` and use none, so it is their use that is refused.
_REQUIREMENTS = (
    *(":strips", ":typing", ":negative-preconditions", ":disjunctive-preconditions", ":equality"),
    *(":existential-preconditions", ":universal-preconditions", ":quantified-preconditions"),
    *(":conditional-effects", ":adl", ":derived-predicates", ":action-costs", ":durative-actions"),
    *(":fluents", ":numeric-fluents"),
)
_ACTIONS = (":action", ":durative-action")
_SECTIONS = (":requirements", ":types", ":constants", ":predicates", ":functions", ":derived")


def read_domain(text: str) -> Domain:
    """Raises PddlError."""
    whole = parse(text)
    if whole.head != "define" or len(whole.items) < 2 or whole.items[1].head != "domain":
        raise whole.error("a domain begins with (define (domain NAME)")
    sections = whole.items[2:]
    for section in sections:
        if (head := section.head if section.list() else "") not in (*_SECTIONS, *_ACTIONS):
            advice = suggestion(head, (*_SECTIONS, *_ACTIONS))
            raise section.error(f"the section {head!r:.60} is not supported{advice}")

    def entries(name: str) -> list[Expression]:
        return [item for section in sections if section.head == name for item in section.items[1:]]

    for word in entries(":requirements"):
        if (name := word.symbol()) not in _REQUIREMENTS:
            advice = suggestion(name, _REQUIREMENTS)
            raise word.error(f"the requirement {name!r:.60} is not supported{advice}")
    types = _types(entries(":types"))
    constants = {
        w.symbol(): read_type(kind, types) for w, kind in typed_list(entries(":constants"))
    }
    functions = [one for one in _without_number(entries(":functions")) if one.head != TOTAL_COST]
    predicates = _signatures(entries(":predicates"), types)
    domain = Domain(types, constants, predicates, _signatures(functions, types))
    domain = replace(
        domain, derived=_derived([s for s in sections if s.head == ":derived"], domain)
    )
    _check_recursion(domain)
    actions: dict[str, Action] = {}
    for section in (one for one in sections if one.head in _ACTIONS):
        action = read_action(section, domain)
        if actions.setdefault(action.name, action) is not action:
            raise section.error(f"there is already an action named {action.name}")
    if not actions:
        raise whole.error("the domain has no action")
    return replace(domain, actions=actions)


def _types(items: Sequence[Expression]) -> dict[str, str]:
    listed = [(word, kind.symbol() if kind else OBJECT) for word, kind in typed_list(items)]
    types = {parent: OBJECT for _, parent in listed} | {w.symbol(): kind for w, kind in listed}
    types.pop(OBJECT, None)
    for word, kind in listed:
        for _ in types:
            kind = types.get(kind, OBJECT)
        if kind != OBJECT:
            raise word.error(f"the type {word.symbol()} is a kind of itself")
    return types


def _without_number(items: Sequence[Expression]) -> list[Expression]:
    for item in items:
        if item.word.casefold() not in ("", "-", "number"):
            raise item.error("object fluents are not supported: a function must give a number")
    return [item for item in items if not item.word]


def _signatures(items: Sequence[Expression], types: dict[str, str]) -> Signatures:
    found: dict[str, tuple[Parameter, ...]] = {}
    for item in items:
        if not (item.list() and item.head):
            raise item.error("it must be a name and its parameters, as in (robot_at ?place)")
        if item.head in found:
            raise item.error(f"{item.head} is already declared")
        found[item.head] = read_parameters(item.items[1:], types)
    return found


def _derived(sections: Sequence[Expression], domain: Domain) -> dict[str, Derived]:
    found: dict[str, Derived] = {}
    for section in sections:
        head, given = section.operands(2)
        parameters = read_parameters(head.list()[1:], domain.types)
        reader = FormulaReader(domain, parameters)
        variables = (Expression(head.line, one.variable) for one in parameters)
        name = reader.atom(replace(head, items=(*head.items[:1], *variables)), domain.predicates)[0]
        body = reader.formula(given)
        if earlier := found.get(name):
            if earlier.parameters != parameters:
                raise head.error(f"each definition of {name} must have the same parameters")
            body = any_of([earlier.body, body])
        found[name] = Derived(parameters, body, section.line)
    return found


def _check_recursion(domain: Domain) -> None:
    """The facts that follow are found by repeating each rule, which needs rules that only add."""

    def negates_one(formula: Formula) -> bool:
        for literal in literals(formula):
            if (name := literal.atom.predicate) in domain.recursive:
                if not literal.holds:
                    return True
            elif name in domain.derived:
                body = domain.derived[name].body
                if negates_one(body if literal.holds else negated(body)):
                    return True
        return False

    for name in sorted(domain.recursive):
        if negates_one(domain.derived[name].body):
            cause = "`not` over a recursive predicate is not supported inside a recursive one"
            raise PddlError(domain.derived[name].line, cause)
