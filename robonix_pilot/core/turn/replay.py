"""For a task that goes on after a restart: which of its calls have been made already."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from robonix_pilot.core.builtin_tools import WAIT
from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.dispatch.step import Cause, PlanStep
from robonix_pilot.core.hooks import RefusedError

MADE_ALREADY = "it was made before the restart, and ended as {}. Call it again only to do it twice"
OTHER_COURSE = (
    "the task now takes another course than before the restart, so it could repeat a side effect"
)
RESUMED = (
    "The pilot restarted during this task, and an operator has resumed it. The robot may be"
    " elsewhere now. Do only what is left. Its calls so far:"
)
TOLD_CALLS = 40
_CUT_SHORT = (CallState.CANCELLED, CallState.UNKNOWN, CallState.NOT_EXECUTED)


class Replay:
    """A fixed sequence, such as a program, runs again from its start. Each call that it had made
    is answered from the journal, where it is known by its path: `2/0` is the first call of the
    task's third. A model is told what has happened instead, and a goal is planned anew.
    """

    def __init__(self, earlier: Sequence[CallRecord], *, replans: bool, runs_again: bool) -> None:
        """`replans` is of the turn's planner. Unless it `runs_again`, the task just goes on."""
        known = {record.path: record for record in earlier if record.path}  # each one's last try
        roots = (int(path.partition("/")[0]) for path in known)
        first = 0 if runs_again and not replans else max(roots, default=-1) + 1
        self._roots = itertools.count(first)
        self._left = known if runs_again else {}
        self._replans = replans

    def path_for(self, step: PlanStep) -> str:
        """Empty for a call that is never replayed."""
        if (parent := step.parent) is None:
            same = (p for p, r in self._left.items() if "/" not in p and _is_same(r, step))
            return (next(same, "") if self._replans else "") or str(next(self._roots))
        if step.is_goal_step or not (parent.has_calls and parent.record.path):
            return ""
        return f"{parent.record.path}/{len(parent.children) - 1}"

    def answer(self, step: PlanStep) -> None:
        """End the step, if it must not be made now."""
        path = step.record.path
        if not (self._left and path):
            return
        record = self._left.get(path)
        if record is None or not _is_same(record, step):
            if not step.traits.read_only and any(map(self._could_repeat, self._beside(path))):
                step.reject(RefusedError(OTHER_COURSE))
            return
        del self._left[path]
        if step.parent is None and self._replans:
            if _must_not_repeat(step, record):
                step.cause = Cause.WITHDRAWN if record.state is CallState.SUCCEEDED else step.cause
                step.skip(MADE_ALREADY.format(record.state.value))
        elif self._has_gone_past(path, record) or _must_not_repeat(step, record):
            self._left = {p: r for p, r in self._left.items() if not p.startswith(f"{path}/")}
            step.restore(record)

    def _has_gone_past(self, path: str, record: CallRecord) -> bool:
        """Whether the call had its outcome, or the sequence went on without one."""
        parent, slash, index = path.rpartition("/")
        following = self._left.get(f"{parent}{slash}{int(index) + 1}")
        return record.state not in _CUT_SHORT or bool(following and _began(following))

    def _beside(self, path: str) -> list[CallRecord]:
        """What is left of the same sequence."""
        root = path.partition("/")[0] + "/" if self._replans else ""
        return [record for other, record in self._left.items() if other.startswith(root)]

    @staticmethod
    def _could_repeat(record: CallRecord) -> bool:
        return _began(record) and "/" in record.call.contract_id  # it is one of the robot's


def what_was_done(earlier: Sequence[CallRecord]) -> str:
    """For a model, whose conversation may have moved on since."""
    made = [record for record in earlier if _began(record)][-TOLD_CALLS:]
    lines = [f"- {record.call.brief()}: {record.state.value}" for record in made]
    return "\n".join([RESUMED, *(lines or ["none"])])


def _is_same(record: CallRecord, step: PlanStep) -> bool:
    return (record.call.name, record.call.arguments) == (step.call.name, step.call.arguments)


def _began(record: CallRecord) -> bool:
    return bool(record.started) or record.state is CallState.UNKNOWN


def _must_not_repeat(step: PlanStep, record: CallRecord) -> bool:
    if step.has_calls or step.is_repeatable:
        return record.state is CallState.SUCCEEDED and not step.is_repeatable
    acted = _began(record) and record.state is not CallState.FAILED
    return step.acts and acted and not step.is_tool(WAIT.contract_id)
