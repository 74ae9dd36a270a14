"""Check each model by trying it, and recommend `vlm.mode` and `vlm.images`."""

from __future__ import annotations

import math
import struct
import time
from pathlib import Path

from robonix_pilot.core.chat import ModelError
from robonix_pilot.doctor import trials
from robonix_pilot.doctor.report import CheckReport
from robonix_pilot.model.client import ChatClient
from robonix_pilot.model.factory import Models
from robonix_pilot.settings.schema import Settings
from robonix_pilot.settings.vlm import VlmSettings
from robonix_pilot.speech.factory import transcriber_for

_SMALL_WINDOW = 4096


async def check_models(report: CheckReport, vlm: VlmSettings) -> None:
    models = Models(vlm)
    try:
        await _check_planner(report, models, vlm)
        if models.look is not models.planner and await _reachable(report, models.look.client):
            await _check_vision(report, models.look.client, "set vlm.look_model to a vision model")
        if models.fallback and await _reachable(report, models.fallback.client):
            await _check_fallback(report, models.fallback.client, vlm)
    finally:
        await models.close()


async def check_speech(report: CheckReport, settings: Settings) -> None:
    transcriber = transcriber_for(settings.speech, Path(settings.state_dir))
    if transcriber is None:
        report.skip("speech", "off; set speech.model to take tasks as audio")
        return
    tone = struct.pack("<8000h", *(round(3000 * math.sin(n / 6)) for n in range(8000)))
    try:
        with report.waiting(f"loading {settings.speech.model}"):
            await transcriber.warm()
            await transcriber.transcribe(tone)
        report.ok("speech", f"{settings.speech.model} took a test tone")
    except ModelError as error:
        report.fail("speech", str(error))
    finally:
        await transcriber.close()


async def _reachable(report: CheckReport, client: ChatClient) -> bool:
    endpoint, condition = client.endpoint, client.condition
    with report.waiting(f"asking {endpoint.base_url}"):
        await condition.ask()
        started = time.monotonic()
        failure = await trials.answers(client)
    if failure:
        unlisted = condition.offer and not condition.offer.listed
        choices = condition.choices() if unlisted else ""
        report.fail(client.name, "; ".join(filter(None, (failure.cause, choices))))
        return False
    took = time.monotonic() - started
    report.ok(client.name, f"{endpoint.model} at {endpoint.base_url} answered in {took:.1f} s")
    return True


async def _check_planner(report: CheckReport, models: Models, vlm: VlmSettings) -> None:
    client = models.planner.client
    if not await _reachable(report, client):
        return
    mode = await _check_tools(report, client, vlm.mode)
    await _check_window(report, client, vlm)
    images = vlm.images
    if images == "off":
        report.skip("model images", "not tried, because vlm.images is off")
    elif images == "attach" or models.look is models.planner:
        blind = "off" if models.look is models.planner else "ask"
        fix = f"use a vision model, or set vlm.images to {blind}"
        if not await _check_vision(report, client, fix):
            images = blind
        elif images == "attach" and mode and not await _plans_with_pictures(report, client, mode):
            images = "ask"
    if mode:
        report.recommend("--vlm-mode", mode)
        report.recommend("--vlm-images", images)
    if client.condition.warning:
        report.warn(client.name, client.condition.warning)


async def _check_tools(report: CheckReport, client: ChatClient, configured: str) -> str:
    """Returns the mode that works best, or nothing if neither works."""
    name = "model tools"
    with report.waiting("trying tool calls"):
        native = await trials.calls_tools(client.stream)
        tries_plan = (native or configured == "plan") and client.endpoint.protocol == "chat"
        planned = await trials.plans(client) if tries_plan else None
    if configured == "tools":
        if not native:
            report.ok(name, "it made the right calls, and took a result back")
            return "tools"
        fix = "use a model that is trained to call tools" if planned else "set vlm.mode to plan"
        report.fail(name, native.cause if native.from_server else f"{native.cause}: {fix}")
    elif planned:
        fix = "use a larger model" if native else "set vlm.mode to tools"
        report.fail(name, f"in plan mode, {planned.cause}: {fix}")
    else:
        report.ok(name, "it made the right calls in plan mode")
    return "tools" if not native else "" if planned else "plan"


async def _check_window(report: CheckReport, client: ChatClient, vlm: VlmSettings) -> None:
    name, window = "model context", await client.context_window()
    offer = client.condition.offer
    served = offer.context_window if offer and not offer.provisional else 0
    if 0 < served < vlm.context_window_tokens:
        report.fail(name, f"the server holds {served} tokens: lower vlm.context_window_tokens")
    elif not client.condition.window:
        report.warn(name, f"not stated, so {window} is assumed: set vlm.context_window_tokens")
    elif window <= _SMALL_WINDOW and vlm.mode == "tools":
        report.warn(name, f"only {window} tokens: raise the server's context length")
    else:
        report.ok(name, f"{window} tokens")


async def _check_vision(report: CheckReport, client: ChatClient, fix: str) -> bool:
    with report.waiting("showing pictures"):
        failure = await trials.sees(client)
    if failure:
        cause = failure.cause
        report.fail(f"{client.name} images", cause if failure.from_server else f"{cause}: {fix}")
    else:
        report.ok(f"{client.name} images", "it named the colour in two pictures")
    return not failure


async def _plans_with_pictures(report: CheckReport, client: ChatClient, mode: str) -> bool:
    if mode == "plan":
        cause = "a small model plans better without a picture in each request"
    else:
        with report.waiting("trying a tool call with a picture"):
            failure = await trials.calls_tools(client.stream, with_picture=True)
        if not failure:
            return True
        cause = f"with a picture attached, {failure.cause}"
    report.warn("model images", f"{cause}: set vlm.images to ask")
    return False


async def _check_fallback(report: CheckReport, client: ChatClient, vlm: VlmSettings) -> None:
    name, fix = "fallback model tools", "choose another vlm.fallback_model"
    with report.waiting("trying the fallback's tool calls"):
        failure = await (
            trials.plans(client) if vlm.mode == "plan" else trials.calls_tools(client.stream)
        )
    if failure:
        report.fail(name, failure.cause if failure.from_server else f"{failure.cause}: {fix}")
    else:
        report.ok(name, "it made the right calls")
    if vlm.images == "attach":
        await _check_vision(report, client, fix)
