"""The only way to start a call, whoever makes it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence

from robonix_pilot.core.dispatch.backends import Link
from robonix_pilot.core.dispatch.call_hooks import CallHooks
from robonix_pilot.core.dispatch.call_path import CallPath, Stages
from robonix_pilot.core.dispatch.gate import CallGate
from robonix_pilot.core.dispatch.guards import Guarding
from robonix_pilot.core.dispatch.own_calls import PilotsOwnCalls, WatchFinder
from robonix_pilot.core.dispatch.step import NO_ROUND, PlanStep
from robonix_pilot.core.dispatch.unconfirmed import UnconfirmedStops
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.ports import Executor
from robonix_pilot.core.state.pushed import PushingExecutor
from robonix_pilot.core.state.reader import StateReader
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.tools.cache import ToolboxCache
from robonix_pilot.core.waits import Background


class Dispatcher:
    """All sessions share it."""

    def __init__(
        self,
        executor: Executor,
        journal: Journal,
        toolboxes: ToolboxCache,
        hooks: CallHooks,
        options: TurnOptions,
        read_stops: Callable[[], Awaitable[None]],
        on_unconfirmed_change: Callable[[], None],
    ) -> None:
        """`read_stops` returns once each stop that has reached this computer has taken effect."""
        self._background = background = Background()
        self.journal = journal
        self.toolboxes = toolboxes
        self.unconfirmed = UnconfirmedStops(executor, journal, background, on_unconfirmed_change)
        self.own_calls = PilotsOwnCalls(self.start, toolboxes)
        watch = WatchFinder(executor if isinstance(executor, PushingExecutor) else None, toolboxes)
        self.state = StateReader(toolboxes.policy.world.state, self.own_calls.read, watch)
        self._stages = Stages(
            toolboxes=toolboxes,
            hooks=hooks,
            guarding=Guarding(self.state, toolboxes),
            gate=CallGate(self.unconfirmed, toolboxes),
            link=Link(executor, journal, self.unconfirmed, options),
            read_stops=read_stops,
            on_side_effect=self.state.note_side_effect,
            background=background,
        )

    def start(
        self, steps: Sequence[PlanStep], round_: int = NO_ROUND, *, early: bool = False
    ) -> None:
        """Put resolved calls on the path. Those for the executor go out as one batch."""
        remote = [step for step in steps if not step.is_local]
        for group in filter(None, [remote, *([step] for step in steps if step.is_local)]):
            CallPath(self._stages, group, round_, early=early)
        for step in steps:
            if step.parent and (step.parent.cancel_reason or step.parent.result):
                step.cancel("its program has ended", alone=True)

    def running(self) -> list[PlanStep]:
        return self._stages.gate.running()

    def close(self) -> None:
        self.state.close()
        self._background.cancel_all()
