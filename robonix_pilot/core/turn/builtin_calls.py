"""The pilot's own tools, which never reach the executor. `ask_user` is an OperatorRequest."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import ModelError, Purpose, Request
from robonix_pilot.core.context import prompts
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import ImageShown
from robonix_pilot.core.messages import UserMessage
from robonix_pilot.core.ports import Model
from robonix_pilot.core.turn.model_request import request_reply
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.turn_pictures import TurnPictures

log = logging.getLogger(__name__)


class BuiltinTools:
    def __init__(
        self,
        dispatcher: Dispatcher,
        reporter: TurnReporter,
        pictures: TurnPictures,
        look_model: Model | None,
    ) -> None:
        self._dispatcher = dispatcher
        self._reporter = reporter
        self._pictures = pictures
        self._look_model = look_model

    async def serve(self, step: PlanStep, turn_steps: Mapping[str, PlanStep]) -> CallResult:
        try:
            if step.call.name == "look":
                return await self._look(step.call.arguments["question"])
            if step.call.name == "cancel_job":
                return await self._cancel_job(step.call.arguments["job_id"], turn_steps)
            if step.call.name == "decline":  # the turn ends when it sees this result
                return CallResult(CallState.SUCCEEDED, "the user has been told")
            return self._job_status()
        except ModelError as error:
            return CallResult(CallState.FAILED, str(error))
        except Exception as error:
            log.exception("%s failed", step.call.name)
            return CallResult(CallState.FAILED, f"internal error: {error!r}")

    def _job_status(self) -> CallResult:
        lines = [
            f"job {job.call.call_id}: {job.call} is running. {job.record.detail}".strip()
            for job in self._dispatcher.running()
            if job.is_job or not job.traits.read_only
        ]
        return CallResult(CallState.SUCCEEDED, "\n".join(lines) or "no job is running")

    async def _cancel_job(self, job_id: str, turn_steps: Mapping[str, PlanStep]) -> CallResult:
        for job in self._dispatcher.running():
            if job.call.call_id == job_id:
                own = job.caller.session_id == self._reporter.session_id
                reason = "you cancelled it" if own else "another session cancelled it"
                self._dispatcher.cancel(job, reason, withdrawn=own)
                await job.ended.wait()
                if job.record.state is CallState.UNKNOWN:
                    return CallResult(CallState.FAILED, f"job {job_id} was not seen to stop")
                return CallResult(CallState.SUCCEEDED, f"job {job_id} has stopped")
        if job_id in turn_steps and turn_steps[job_id].record.state is not CallState.UNKNOWN:
            return CallResult(CallState.SUCCEEDED, f"job {job_id} had already ended")
        return CallResult(CallState.FAILED, f"no job {job_id:.40} is running: see job_status")

    async def _look(self, question: str) -> CallResult:
        if self._look_model is None:
            return CallResult(CallState.FAILED, "no model is set that could look")
        images, missing = await self._pictures.for_look()
        if not images:
            return CallResult(CallState.FAILED, " ".join(missing) or "the robot has no camera")
        for image in images:
            self._reporter.emit(ImageShown(image))
        request = Request(prompts.LOOK, (UserMessage(question, images=images),), (), Purpose.LOOK)
        reply = await request_reply(self._reporter, self._look_model.stream, request)
        return CallResult(CallState.SUCCEEDED, " ".join([reply.message.text.strip(), *missing]))
