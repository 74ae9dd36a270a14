"""Which of the goals that move a part were started for one call, and which by a rival."""

from __future__ import annotations

import time
from itertools import combinations

from action_msgs.msg import GoalStatus

from robonix_pilot.executor.drivers.action.monitor import ListedGoal
from robonix_pilot.executor.drivers.action.nav2 import CONTROLLER
from robonix_pilot.executor.motion.part import MovingPart

OVERLAP_S = 0.3  # the lists of two actions do not arrive in order
RECOVERY_S = 1.0  # a goal that appears so close to the start of a recovery is that recovery


class GoalOwners:
    """A list of goals does not say who sent each, so this goes by which action starts which."""

    def __init__(self, part: MovingPart, action: str, goal_id: bytes) -> None:
        self.inner_actions = part.inner_actions(action)
        self._part = part
        self._goal_id = goal_id
        self._rivals: set[bytes] = set()
        self._servers = [part.monitors[name] for name in (action, *self.inner_actions) if name]
        self._recoveries: set[bytes] = set()
        self._first_seen: dict[bytes, float] = {}
        self._inner: list[ListedGoal] = []  # at the last look

    def sort(self) -> tuple[list[ListedGoal], list[ListedGoal]]:
        """The active goals that the call's server has started, and those of rivals."""
        active = [goal for goal in self._part.active_goals() if goal.id != self._goal_id]
        inner = [goal for goal in active if goal.action in self.inner_actions]
        self._rivals |= {goal.id for goal in inner if self._has_replaced_ours(goal)}
        self._inner = inner
        self._first_seen = {g.id: self._first_seen.get(g.id, time.monotonic()) for g in inner}
        self._recoveries |= {goal.id for goal in inner if self._began_with_a_recovery(goal)}
        going_on = [goal for goal in inner if goal.status != GoalStatus.STATUS_CANCELING]
        for older, newer in combinations(sorted(going_on, key=lambda goal: goal.stamp), 2):
            if self._is_second_owner(older, newer):
                self._rivals.add(newer.id)
        rivals = [goal for goal in active if goal not in inner or goal.id in self._rivals]
        # A navigator goes on with the controller's goal when a rival's goal replaces ours.
        theirs = {action for goal in rivals for action in self._part.inner_actions(goal.action)}
        return [goal for goal in inner if goal not in rivals and goal.action not in theirs], rivals

    def _began_with_a_recovery(self, goal: ListedGoal) -> bool:
        seen = self._first_seen[goal.id]
        return any(abs(seen - server.recovery_began) < RECOVERY_S for server in self._servers)

    def _has_replaced_ours(self, goal: ListedGoal) -> bool:
        """DDS may drop the one list that has both. Our server pauses before it sends another."""
        if goal.id in self._first_seen or not self._part.inner_actions(goal.action):
            return False
        status_of = self._part.monitors[goal.action].status_of
        return any(status_of(older.id) == GoalStatus.STATUS_ABORTED for older in self._inner)

    def _is_second_owner(self, older: ListedGoal, newer: ListedGoal) -> bool:
        """One server runs one inner action at a time. It may give a controller a newer path."""
        inner_of = self._part.inner_actions
        if older.action == newer.action:
            return bool(inner_of(older.action))
        if self._part.has_joints:  # MoveIt runs all the controllers of a group at once
            return False
        # Nav2 gives up on a goal that is acknowledged late, and recovers while that one runs on.
        drives_again = older.id in self._recoveries and newer.action.endswith(f"/{CONTROLLER}")
        if newer.id in self._recoveries or drives_again:
            return False
        nested = newer.action in inner_of(older.action) or older.action in inner_of(newer.action)
        both_seen = max(self._first_seen[older.id], self._first_seen[newer.id])
        return not nested and time.monotonic() - both_seen > OVERLAP_S
