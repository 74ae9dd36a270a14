"""Which of the started tasks has which part of the robot, and which has to give way."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.storage import Hold

UNCONFIRMED = "it waits until the last stop is confirmed"


class PartSharing:
    """A task keeps a part between its calls. Else another could move the robot from under it."""

    def __init__(
        self, started: Sequence[Entry], is_unconfirmed: bool, on_grant: Callable[[Entry], None]
    ) -> None:
        """For one look at these entries, which are in their order."""
        self._started = started
        self._is_unconfirmed = is_unconfirmed
        self._on_grant = on_grant
        self._needs = {one: one.work.pausing.needed_parts for one in started if one.work}
        self._owners: dict[str, Entry] = {}

    def settle(self) -> None:
        before = [(entry.state, entry.reason) for entry in self._started]
        for entry, needed in self._needs.items():
            entry.parts &= needed
            self._owners |= dict.fromkeys(entry.parts, entry)
        self._ask_to_give_way()
        self._grant()
        if circle := self._circle():
            self._break(circle)
            self._grant()
        for entry, was in zip(self._started, before, strict=True):
            if (entry.state, entry.reason) != was:
                entry.announce()

    def _missing(self, entry: Entry) -> frozenset[str]:
        return self._needs[entry] - entry.parts

    def _holders(self, entry: Entry) -> list[Entry]:
        """Of what it needs."""
        owners = (self._owners.get(part) for part in sorted(self._missing(entry)))
        return list(filter(None, owners))

    def _ask_to_give_way(self) -> None:
        reasons: dict[Entry, str] = {}
        for entry in self._started:
            if entry.record.hold is not Hold.NONE:
                reasons[entry] = entry.record.hold_cause
            elif entry not in reasons:
                holders = self._holders(entry)
                if all(map(entry.outranks, holders)):  # or it would pause some for nothing
                    reasons = dict.fromkeys(holders, f"it gave way to {entry.name}") | reasons
        for entry in self._started:
            if entry.paused:
                continue
            entry.give_way = reasons.get(entry, "")
            by_operator = entry.record.hold is not Hold.NONE
            if (
                entry.give_way
                and entry.work
                and entry.work.pausing.come_to_rest(anywhere=by_operator)
            ):
                self._pause(entry)

    def _grant(self) -> None:
        promised: dict[str, Entry] = {}  # to those further ahead
        for entry in self._started:
            missing = self._missing(entry)
            if entry.record.hold is not Hold.NONE:
                continue
            if not (missing or entry.paused):
                entry.blocked = entry.blocker = ""
                promised = dict.fromkeys(entry.expected, entry) | promised
                continue
            entry.expected = frozenset()
            entry.blocked, entry.blocker = self._obstacle(entry, promised)
            if entry.blocked:
                promised = dict.fromkeys(missing, entry) | promised
            else:
                if entry.paused:
                    entry.paused, entry.give_way = False, ""
                entry.parts = self._needs[entry]
                self._owners |= dict.fromkeys(entry.parts, entry)
                self._on_grant(entry)

    def _obstacle(self, entry: Entry, promised: dict[str, Entry]) -> tuple[str, str]:
        """Why it must wait, and who is in its way."""
        missing = self._missing(entry)
        waits = f"it waits for {' and '.join(sorted(missing))}"
        for holder in self._holders(entry):
            return waits, f"is in use by {holder.name}"
        # A task that has parts need not line up: those ahead of it may be waiting for it to end.
        for part in () if entry.parts else sorted(missing & promised.keys()):
            return waits, f"goes first to {promised[part].name}"
        if self._is_unconfirmed and (entry.blocked or entry.paused):
            return UNCONFIRMED, ""  # its call would be refused, and so would each one behind it
        return "", ""

    def _circle(self) -> list[Entry]:
        """Tasks of which each waits for a part that the next one has."""

        def follow(way: list[Entry]) -> list[Entry]:
            for holder in self._holders(way[-1]):
                if holder in way:
                    return way[way.index(holder) :]
                if circle := follow([*way, holder]):
                    return circle
            return []

        stuck = (entry for entry in self._started if entry.blocked and entry.parts)
        return next(filter(None, (follow([entry]) for entry in stuck)), [])

    def _break(self, circle: list[Entry]) -> None:
        loser = max(
            circle, key=lambda one: (bool(one.work and one.work.pausing.can_rest()), one.order)
        )
        waiter = circle[circle.index(loser) - 1]
        loser.give_way = f"it gave way to {waiter.name}: each needed a part that the other had"
        if loser.work and loser.work.pausing.come_to_rest(anywhere=True):
            self._pause(loser)

    def _pause(self, entry: Entry) -> None:
        self._owners = {part: one for part, one in self._owners.items() if one is not entry}
        entry.paused, entry.parts, entry.expected = True, frozenset(), frozenset()
