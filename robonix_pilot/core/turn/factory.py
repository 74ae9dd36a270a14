"""Puts each turn together."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from robonix_pilot.core.context.pictures import Pictures
from robonix_pilot.core.context.toolbox import ToolboxCache
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.options import Limits, TurnOptions
from robonix_pilot.core.planners import DIRECT_CALL, DirectCallPlanner
from robonix_pilot.core.ports import DeploymentContext, Model, Planner, Verifier
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.turn.builtin_calls import BuiltinTools
from robonix_pilot.core.turn.loop import Turn
from robonix_pilot.core.turn.operator_request import OperatorRequest
from robonix_pilot.core.turn.pending_messages import PendingMessages
from robonix_pilot.core.turn.planning import Planning
from robonix_pilot.core.turn.prompt_builder import PromptBuilder
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.round import Round
from robonix_pilot.core.turn.streaming_reply import StreamingReply
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.turn.turn_calls import TurnCalls
from robonix_pilot.core.turn.turn_pictures import TurnPictures
from robonix_pilot.core.waits import Interrupt


@dataclass(frozen=True)
class TurnFactory:
    planners: Sequence[Planner]
    look_model: Model | None
    verifier: Verifier
    dispatcher: Dispatcher
    toolboxes: ToolboxCache
    pictures: Pictures
    deployment: DeploymentContext | None
    journal: Journal
    options: TurnOptions
    limits: Limits
    stops_settled: Callable[[], Awaitable[None]]

    def __call__(self, transcript: Transcript, lead: Submission, *, resumed: bool) -> Turn:
        options, dispatcher = self.options, self.dispatcher
        reporter, interrupt = TurnReporter(lead), Interrupt()
        pictures = TurnPictures(self.pictures, transcript, reporter, lambda: dispatcher.last_motion)
        tools = BuiltinTools(dispatcher, reporter, pictures, self.look_model)
        calls = TurnCalls(dispatcher, reporter, tools)
        prompt = PromptBuilder(
            transcript, reporter, pictures, self.toolboxes, self.deployment, options.compact_at
        )
        is_direct = bool(lead.options.call) or (resumed and lead.task.text.startswith(DIRECT_CALL))
        planners = [DirectCallPlanner(lead.options.call)] if is_direct else self.planners
        planning = Planning(planners, prompt, transcript, reporter, interrupt, options)
        early_starts = options.early_starts and not options.sequential
        new_reply = partial(
            StreamingReply, transcript, reporter, calls, interrupt, self.limits, early_starts
        )
        ask_operator = partial(OperatorRequest, dispatcher, reporter, self.journal)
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
            verifier=self.verifier,
            deployment=self.deployment,
            stops_settled=self.stops_settled,
            steerable=not is_direct,
        )
