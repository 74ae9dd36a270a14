"""From wishes in the order in which they were spoken, to goals that can each hold.

"Put the cup and the book away" is one goal. "Go to the kitchen and then to the office" is two.
"""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.planners.goals.pddl.domain import Domain
from robonix_pilot.planners.goals.pddl.formulas import Literal
from robonix_pilot.planners.goals.pddl.syntax import written


def in_stages(wishes: Sequence[Literal], domain: Domain) -> list[list[Literal]]:
    """Each stage keeps what the one before has reached, unless it undoes that."""
    stages: list[list[Literal]] = [[]]
    for index, wish in enumerate(wishes):
        if wish in stages[-1] or any(_leads_to(wish, one, domain) for one in wishes[index + 1 :]):
            continue
        kept = [one for one in stages[-1] if not _gives_way(one, wish, domain)]
        if kept != stages[-1] or (kept and _is_position(wish, domain)):
            stages.append(kept)
        stages[-1].append(wish)
    return stages


def goal_text(stage: Sequence[Literal]) -> str:
    parts = []
    for literal in stage:
        atom = f"({' '.join([literal.atom.predicate, *map(written, literal.atom.terms)])})"
        parts.append(atom if literal.holds else f"(not {atom})")
    return parts[0] if len(parts) == 1 else f"(and {' '.join(parts)})"


def _is_position(wish: Literal, domain: Domain) -> bool:
    """Such as where the robot is: the next step may well change it."""
    name = wish.atom.predicate
    return len(wish.atom.terms) == 1 and domain.replaces(name, name)


def _leads_to(wish: Literal, later: Literal, domain: Domain) -> bool:
    """To hold the cup is only a step towards having it on the table."""
    (name, terms), (later_name, later_terms) = wish.atom, later.atom
    same_thing = len(terms) == 1 and len(later_terms) > 1 and terms[0] == later_terms[0]
    return wish.holds and later.holds and same_thing and domain.replaces(later_name, name)


def _gives_way(earlier: Literal, wish: Literal, domain: Domain) -> bool:
    (name, terms), (new_name, new_terms) = earlier.atom, wish.atom
    if _is_position(earlier, domain) or earlier.atom == wish.atom:
        return True
    same_thing = not (terms and new_terms) or terms[0] == new_terms[0]
    if not earlier.holds:  # the door that was to be opened must be closed for the machine to run
        return wish.holds and same_thing and domain.needs(new_name, name)
    exclusive = (name == new_name and len(terms) > 1) or domain.replaces(new_name, name)
    return wish.holds and same_thing and exclusive
