"""Puts each turn together."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from robonix_pilot.core.context.pictures import Pictures
from robonix_pilot.core.context.toolbox import ToolboxCache
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.state_reader import StateReader
from robonix_pilot.core.options import Limits, TurnOptions
from robonix_pilot.core.planners import DIRECT_CALL, DirectCallPlanner
from robonix_pilot.core.ports import DeploymentContext, Model, Planner, Sandbox, Verifier
from robonix_pilot.core.routines.library import Library
from robonix_pilot.core.routines.scheduled import ScheduledTasks
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.turn.builtin_calls import BuiltinTools
from robonix_pilot.core.turn.judge import Judge
from robonix_pilot.core.turn.looking import Looking
from robonix_pilot.core.turn.loop import Turn
from robonix_pilot.core.turn.nested_calls import NestedCalls
from robonix_pilot.core.turn.operator_request import OperatorRequest
from robonix_pilot.core.turn.pending_messages import PendingMessages
from robonix_pilot.core.turn.planning import Planning
from robonix_pilot.core.turn.programs import Programs
from robonix_pilot.core.turn.prompt_builder import PromptBuilder
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.round import Round
from robonix_pilot.core.turn.streaming_reply import StreamingReply
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.turn.task_options import Budget
from robonix_pilot.core.turn.turn_calls import TurnCalls
from robonix_pilot.core.turn.turn_pictures import TurnPictures
from robonix_pilot.core.waits import Interrupt


@dataclass(frozen=True)
class TurnFactory:
    planners: Sequence[Planner]
    look_model: Model | None
    verifier: Verifier | None
    sandbox: Sandbox | None
    dispatcher: Dispatcher
    state: StateReader
    library: Library
    scheduled: ScheduledTasks
    toolboxes: ToolboxCache
    pictures: Pictures
    deployment: DeploymentContext | None
    journal: Journal
    options: TurnOptions
    limits: Limits
    stops_settled: Callable[[], Awaitable[None]]
    now: Callable[[], datetime] | None

    def __call__(self, transcript: Transcript, lead: Submission, *, resumed: bool) -> Turn:
        options, dispatcher = self.options, self.dispatcher
        budget = lead.options.budget.within(Budget(options.budget_tokens, options.budget_usd))
        reporter, interrupt = TurnReporter(lead, budget), Interrupt()
        pictures = TurnPictures(self.pictures, transcript, reporter, lambda: dispatcher.last_motion)
        calls = TurnCalls(dispatcher, reporter, self.limits.json_depth)
        ask_operator = partial(OperatorRequest, dispatcher, reporter, self.journal)
        nested = NestedCalls(calls, self.toolboxes, reporter, ask_operator, options.input_timeout_s)
        looking = Looking(dispatcher, reporter, pictures, self.look_model)
        programs = Programs(
            self.sandbox, self.library, dispatcher, nested, options, self.limits.result_chars
        )
        calls.serve = BuiltinTools(calls, nested, reporter, looking, programs, self.scheduled).serve
        prompt = PromptBuilder(
            transcript,
            reporter,
            pictures,
            self.toolboxes,
            self.deployment,
            options.compact_at,
            lambda: self.state.read(self.state.sources, dispatcher.last_motion),
            self.now,
        )
        is_direct = bool(lead.options.call) or (resumed and lead.task.text.startswith(DIRECT_CALL))
        planners = [DirectCallPlanner(lead.options.call)] if is_direct else self.planners
        planning = Planning(planners, prompt, transcript, reporter, interrupt, options)
        early_starts = options.early_starts and not options.sequential
        new_reply = partial(
            StreamingReply, transcript, reporter, calls, interrupt, self.limits, early_starts
        )
        new_round = partial(
            Round,
            *(transcript, reporter, pictures, calls, planning, interrupt, options),
            new_reply=new_reply,
            ask_operator=ask_operator,
        )
        return Turn(
            transcript,
            reporter,
            calls,
            planning,
            PendingMessages(transcript, reporter, pictures, calls, interrupt),
            interrupt,
            options,
            new_round=new_round,
            judge=Judge(self.state, None if is_direct else self.verifier, reporter, pictures),
            nested=nested,
            deployment=self.deployment,
            stops_settled=self.stops_settled,
            steerable=not is_direct,
        )
