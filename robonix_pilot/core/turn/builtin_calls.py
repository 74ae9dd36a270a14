"""Calls of the pilot's own tools, which never reach the executor."""

from __future__ import annotations

import logging

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import ModelError, Purpose, Request
from robonix_pilot.core.context import prompts
from robonix_pilot.core.context.pictures import capture_all
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import ImageShown
from robonix_pilot.core.messages import UserMessage
from robonix_pilot.core.turn.model_request import request_reply
from robonix_pilot.core.turn.scope import Scope

log = logging.getLogger(__name__)


def start_builtin(scope: Scope, step: PlanStep, *, early: bool) -> None:
    """Run any of them but ask_user, which is a wait for the operator."""
    serve = {"cancel_job": _cancel_job, "job_status": _job_status, "look": _look}[step.call.name]

    async def run() -> None:
        try:
            step.end(await serve(scope, step))
        except ModelError as error:
            step.end(CallResult(CallState.FAILED, str(error)))
        except Exception as error:
            log.exception("%s failed", step.call.name)
            step.end(CallResult(CallState.FAILED, f"internal error: {error!r}"))

    def halt(_: PlanStep) -> None:
        task.cancel()
        step.end(CallResult(CallState.CANCELLED, step.cancel_reason))

    task = scope.background.spawn(run())
    step.halt = halt
    step.begin(early=early)


async def _job_status(scope: Scope, _: PlanStep) -> CallResult:
    lines = [
        f"job {job.call.call_id}: {job.call} is running. {job.record.detail}".strip()
        for _, job in scope.gate.running()
        if job.is_job or not job.traits.read_only
    ]
    return CallResult(CallState.SUCCEEDED, "\n".join(lines) or "no job is running")


async def _cancel_job(scope: Scope, step: PlanStep) -> CallResult:
    job_id = step.call.arguments["job_id"]
    for session_id, job in scope.gate.running():
        if job.call.call_id == job_id:
            job.withdrawn = session_id == scope.session_id
            job.cancel("you cancelled it" if job.withdrawn else "another session cancelled it")
            await job.ended.wait()
            if job.record.state is CallState.UNKNOWN:
                return CallResult(CallState.FAILED, f"job {job_id} was not seen to stop")
            return CallResult(CallState.SUCCEEDED, f"job {job_id} has stopped")
    if job_id in scope.steps and scope.steps[job_id].record.state is not CallState.UNKNOWN:
        return CallResult(CallState.SUCCEEDED, f"job {job_id} had already ended")
    return CallResult(CallState.FAILED, f"no job {job_id:.40} is running: see job_status")


async def _look(scope: Scope, step: PlanStep) -> CallResult:
    images, missing = await capture_all(scope.parts, scope.gate.last_motion)
    images = (*scope.held_back, *images)[-scope.parts.turn.max_images :]
    if not images:
        return CallResult(CallState.FAILED, " ".join(missing) or "the robot has no camera")
    for image in images:
        scope.emit(ImageShown(image))
    question = UserMessage(step.call.arguments["question"], images=images)
    request = Request(prompts.LOOK, (question,), purpose=Purpose.LOOK)
    reply = await request_reply(scope, scope.parts.look_model or scope.parts.model, request)
    return CallResult(CallState.SUCCEEDED, " ".join([reply.message.text.strip(), *missing]))
