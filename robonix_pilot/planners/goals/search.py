"""The search for things whose place is unknown, and the memory of those that are out of sight."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from robonix_pilot.planners.goals.grounding import Grounder
from robonix_pilot.planners.goals.observer import Observer
from robonix_pilot.planners.goals.pddl.domain import Domain
from robonix_pilot.planners.goals.pddl.formulas import Atom, Formula, Quantified, any_of
from robonix_pilot.planners.goals.scene import Scene
from robonix_pilot.planners.goals.world import Search

ANYTHING = ""  # in place of a thing, where a look shows all that is there
LOOKS = 2  # a look that fails may only have missed it


def lost_things(search: Search, domain: Domain, scene: Scene) -> list[str]:
    """Those that are neither at a place, nor where an action has taken them, as into a hand."""
    placing = {search.fact}
    for _ in domain.predicates:
        placing |= {new for new in domain.changing for old in placing if domain.replaces(new, old)}
    placed = {name for atom in scene.facts if atom.predicate in placing for name in atom.terms}
    return [thing for thing in scene.objects[search.thing.kind] if thing not in placed]


def ranges_over_things(search: Search, domain: Domain, goal: Formula, *, for_all: bool) -> bool:
    """Whether it speaks of all things, or of some thing."""
    return any(
        domain.overlap(parameter.kind, search.thing.kind)
        for part in domain.unfolded(goal)
        if isinstance(part, Quantified) and part.for_all == for_all
        for parameter in part.parameters
    )


class Searcher:
    """For one goal."""

    def __init__(self, search: Search, observer: Observer, *, looks_by_name: bool) -> None:
        self._search = search
        self._observer = observer
        self._domain = observer.world.domain
        self._looks_by_name = looks_by_name
        self._looks: Counter[tuple[str, str]] = Counter()  # by thing and place
        self._seen: set[Atom] = set()

    @property
    def places_seen(self) -> list[str]:
        return sorted({place for _, place in self._looks})

    def with_memory(self, scene: Scene) -> Scene:
        """A thing that is out of sight is taken to be where it was last seen."""
        observer, visible = self._observer, self._visible(Grounder(self._domain, scene))
        scene = observer.with_names(scene, (p for a in self._seen for p in observer.typed_terms(a)))
        lost = self.lost(scene)
        unseen = {atom for atom in self._seen if atom.terms[0] in lost}
        kept = {atom for atom in unseen if atom.terms[1] not in visible}
        if unseen - kept:  # it has been moved, perhaps to a place that was searched before
            self._looks.clear()
        self._seen = kept | {atom for atom in scene.facts if atom.predicate == self._search.fact}
        if self._search.look is None:
            self._looks.update({(ANYTHING, place): LOOKS for place in visible})
        return replace(scene, facts=scene.facts | kept)

    def ranges_over_things(self, goal: Formula, *, for_all: bool) -> bool:
        return ranges_over_things(self._search, self._domain, goal, for_all=for_all)

    def lost(self, scene: Scene) -> list[str]:
        return lost_things(self._search, self._domain, scene)

    def everything(self, scene: Scene) -> list[str]:
        """All that a search could turn up."""
        is_open = self._observer.is_open(self._search.thing.kind) and not self._looks_by_name
        return [*self.lost(scene), *[ANYTHING] * is_open]

    def at_best(self, scene: Scene) -> Scene:
        """With each lost thing at every place."""
        search, places = self._search, scene.objects[self._search.place.kind]
        hoped = {Atom(search.fact, (thing, one)) for thing in self.lost(scene) for one in places}
        return replace(scene, facts=scene.facts | hoped)

    def next_look(self, things: Sequence[str], grounder: Grounder) -> tuple[str, str] | None:
        """A thing and a place, for a look from where the robot is."""
        visible = self._visible(grounder)
        return next((one for one in self._open(things, grounder.scene) if one[1] in visible), None)

    def note_look(self, thing: str, place: str, *, worth_another: bool) -> None:
        self._looks[self._key(thing), place] += 1 if worth_another else LOOKS

    def views(self, things: Sequence[str], grounder: Grounder) -> list[Formula]:
        """Conditions under which a new place is seen: first the likely places, and then any."""
        search, left = self._search, self._open(things, grounder.scene)
        likely = [pair for pair in left if Atom(search.first, pair) in grounder.scene.facts]
        return [self._view(grounder, pairs) for pairs in (likely, left) if pairs]

    def _view(self, grounder: Grounder, pairs: Iterable[tuple[str, str]]) -> Formula:
        search = self._search
        return any_of(
            grounder.formula(search.visible, {search.place.variable: p}) for _, p in pairs
        )

    def _open(self, things: Sequence[str], scene: Scene) -> list[tuple[str, str]]:
        return [
            (thing, place)
            for thing in things
            for place in scene.objects[self._search.place.kind]
            if self._looks[self._key(thing), place] < LOOKS
        ]

    def _visible(self, grounder: Grounder) -> set[str]:
        search, places = self._search, grounder.scene.objects[self._search.place.kind]
        return {
            one for one in places if grounder.holds(search.visible, {search.place.variable: one})
        }

    def _key(self, thing: str) -> str:
        return thing if self._looks_by_name else ANYTHING
