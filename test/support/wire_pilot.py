"""The real engine, served over gRPC in a Robonix."""

import asyncio
import contextlib
import json
import uuid

from robonix_pilot.app.service import PilotService
from robonix_pilot.core.chat import CallClosed, Purpose, Reply, TextDelta
from robonix_pilot.core.messages import AssistantMessage, ToolCall
from robonix_pilot.core.pilot import Config, Pilot, Ports
from robonix_pilot.journal.sqlite import SqliteJournal
from robonix_pilot.planners.choice import PlannerChoice
from robonix_pilot.planners.tool_calling.planner import ToolCalling
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.schema import schema
from robonix_pilot.settings.turn import LimitSettings, TurnSettings, VoiceSettings
from robonix_pilot.settings.wire import WireSettings
from support.wire import joined


class ScriptedModel:
    """Scripted, with no HTTP. A reply is a list of texts, (tool, arguments) and events to await."""

    def __init__(self):
        self.replies, self.requests = [], []

    async def context_window(self):
        return 100_000

    async def stream(self, request):
        if request.purpose is Purpose.CLASSIFY:
            yield Reply(AssistantMessage("Unsure"))
            return
        self.requests.append(request)
        text, calls = "", []
        for part in self.replies.pop(0) if self.replies else ["Done."]:
            if isinstance(part, Exception):
                raise part
            if isinstance(part, asyncio.Event):
                await part.wait()
            elif isinstance(part, str):
                text += part
                yield TextDelta(part)
            else:
                calls.append(ToolCall(uuid.uuid4().hex[:9], part[0], json.dumps(part[1])))
                yield CallClosed(calls[-1])
        yield Reply(AssistantMessage(text, tuple(calls)))


class NoCameras:
    """In place of the deployment's, so that a test sees only its own calls and pictures."""

    def __bool__(self):
        return False

    async def capture(self, _newer_than):
        return ()


class Served:
    """The real engine behind SubmitTask, and a client of the Robonix's generation."""

    def __init__(self, robonix, deployment, journal, access):
        async def unscaled(image):
            return image

        self.model, self.shutdown = ScriptedModel(), asyncio.Event()
        self.deployment = deployment
        config = Config(TurnSettings(stop_timeout_s=1.0), LimitSettings(), VoiceSettings())
        planner = ToolCalling(
            [self.model], journal, config.turn, config.limits, deployment=deployment.context
        )
        ports = Ports(
            PlannerChoice(planner),
            deployment.executor,
            journal,
            unscaled,
            cameras=NoCameras(),
            deployment=deployment.context,
        )
        self.pilot = Pilot(ports, config)
        self.service = PilotService(WireSettings(listen="127.0.0.1:0"), access, deployment)
        self.channel = Channel(self.service.address, access.among_ourselves())
        self._method = (
            schema(robonix.generation).services["RobonixSystemPilot"].methods["SubmitTask"]
        )

    def submit(self, text="", context=None, **fields):
        fields = {"session_id": "s", "context_json": json.dumps(context or {}), **fields}
        return self.channel.call(self._method, schema().Task(text=text, **fields), 60)

    async def events(self, *arguments, **fields):
        return [event async for event in self.submit(*arguments, **fields)]


@contextlib.asynccontextmanager
async def serving(robonix, state_dir, access=None):
    async with joined(robonix) as deployment:
        journal = SqliteJournal(state_dir, 50_000_000)
        served = Served(robonix, deployment, journal, access or Access())
        await served.pilot.start()
        await served.service.start(
            served.pilot, on_shutdown=served.shutdown.set, monitored=[deployment]
        )
        try:
            yield served
        finally:
            await served.channel.close()
            await served.pilot.close()
            await served.service.close()
            journal.close()
