"""The turn engine on a real journal, between a scripted model and a robot that tests control."""

import asyncio
import json
from collections import deque
from contextlib import asynccontextmanager
from dataclasses import fields, replace

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallEnded, CallResult, CallState
from robonix_pilot.core.capability import Capability, Traits
from robonix_pilot.core.chat import CallClosed, Purpose, Reply, TextDelta, Usage
from robonix_pilot.core.context_json import with_context
from robonix_pilot.core.images import ImageError
from robonix_pilot.core.messages import AssistantMessage, ToolCall, ToolMessage, UserMessage
from robonix_pilot.core.pilot import Config, Pilot, Ports
from robonix_pilot.core.tasks import Task
from robonix_pilot.journal.sqlite import SqliteJournal
from robonix_pilot.planners.choice import PlannerChoice
from robonix_pilot.planners.tool_calling.planner import ToolCalling
from robonix_pilot.settings.turn import LimitSettings, TurnSettings, VoiceSettings


def capability(name, **traits):
    properties = {"to": {"type": "string"}, "metres": {"type": "number"}}
    schema = {"type": "object", "properties": properties}
    return Capability("robot", f"robonix/ros/{name}", name, schema, Traits(**traits))


CAPABILITIES = (
    capability("battery", read_only=True),
    capability("pose", read_only=True),
    capability("scan", read_only=True, concurrent_safe=False),
    capability("pick", resources=("arm",)),
    capability("move", resources=("base",)),
    capability("drive", background=True, resources=("base",)),
    capability("dash", start_early=True, resources=("base",)),
    capability("discard", destructive=True, resources=("arm",)),
)


def call(name, /, id="", **arguments):
    return ToolCall(id, name, json.dumps(arguments))


def assert_valid(messages):
    """What a strict server demands: each call is answered once, at once, under a unique id."""
    open_ids, seen = [], set()
    for message in messages:
        if isinstance(message, ToolMessage):
            assert open_ids and open_ids.pop(0) == message.tool_call_id, messages
            continue
        assert not open_ids, messages
        for made in getattr(message, "calls", ()):
            assert made.id and made.id not in seen
            assert isinstance(json.loads(made.arguments), dict)
            seen.add(made.id)
            open_ids.append(made.id)
    assert not open_ids, messages


class ScriptedModel:
    """A reply is a list of text, calls, events to wait for, errors, or a function giving one."""

    def __init__(self, *replies, window=100_000):
        self.replies = deque(replies)
        self.aside = deque()  # replies to look and summarise requests
        self.intents = {}  # its answer to whether an instruction is a command
        self.requests = []
        self.window = window
        self.usage = Usage()
        self.open_streams = 0

    async def context_window(self):
        return self.window

    def next_reply(self, request):
        queue = self.replies if request.purpose is Purpose.PLAN else self.aside
        return queue.popleft() if queue else "Done."

    async def stream(self, request):
        if request.purpose is Purpose.CLASSIFY:
            yield Reply(AssistantMessage(self.intents.get(request.messages[-1].text, "Unsure")))
            return
        self.requests.append(request)
        script = self.next_reply(request)
        script = script(request) if callable(script) else script
        text, calls = "", []
        self.open_streams += 1
        try:
            for item in script if isinstance(script, list) else [script]:
                if isinstance(item, Exception):
                    raise item
                if isinstance(item, str):
                    text += item
                    yield TextDelta(item)
                elif isinstance(item, ToolCall):
                    calls.append(item)
                    yield CallClosed(item)
                elif isinstance(item, asyncio.Event):
                    await item.wait()
                else:
                    await item()
            yield Reply(AssistantMessage(text, tuple(calls)), self.usage)
        finally:
            self.open_streams -= 1


class Robot:
    """Calls succeed at once, unless their name is in `results` or `slow`."""

    def __init__(self):
        self.offered = CAPABILITIES
        self.batches = []
        self.cancels = []
        self.results = {}
        self.slow = set()
        self.obeys = True
        self.motion = ""  # that is seen, and is no call's
        self.confirms = False
        self.errors = deque()  # raised by the next executions
        self.running = {}
        self.on_change = lambda: None

    @property
    def sent(self):
        return [[made.name for made in batch.calls] for batch in self.batches]

    def finish(self, name, outcome=CallState.SUCCEEDED, text="done", **rest):
        (made,) = [made for made in self.running if made.name == name]
        self.running.pop(made).put_nowait(
            CallEnded(made.call_id, CallResult(outcome, text, **rest))
        )

    async def capabilities(self):
        if isinstance(self.offered, Exception):
            raise self.offered
        return self.offered

    async def execute(self, batch):
        if self.errors:
            raise self.errors.popleft()
        self.batches.append(batch)
        updates = asyncio.Queue()
        for made in batch.calls:
            if made.name in self.slow:
                self.running[made] = updates
            else:
                result = self.results.get(made.name, CallResult(CallState.SUCCEEDED, "done"))
                updates.put_nowait(CallEnded(made.call_id, result))
        self.on_change()
        for _ in batch.calls:
            yield await updates.get()

    async def cancel(self, batch):
        self.cancels.append([made.name for made in batch.calls])
        for made in batch.calls:
            if made in self.running and self.obeys:
                self.finish(made.name, CallState.CANCELLED, "")
        self.on_change()
        return self.confirms

    async def other_motion(self):
        return self.motion


async def scale_image(image):
    if image.data == b"broken":
        raise ImageError("not a picture")
    return replace(image, width=64, height=48)


class Bench:
    def __init__(self, state_dir, model, robot, turn, parts):
        self.model, self.robot = model, robot
        self.journal = SqliteJournal(state_dir, 10**9)
        given = {"limits": LimitSettings(), "voice": VoiceSettings(), "look_model": model, **parts}
        config = {one.name: given.pop(one.name) for one in fields(Config) if one.name in given}
        config = Config(TurnSettings(**{"retry_delay_s": 0, **turn}), **config)
        models = list(filter(None, [model, given.pop("fallback_model", None)]))
        settings = (
            config.turn,
            config.limits,
            config.images,
            given.get("deployment"),
            given.pop("now", None),
        )
        make = given.pop("planner", ToolCalling(models, self.journal, *settings))
        goals = given.pop("goals", None)
        self.pilot = Pilot(
            Ports(
                replace(PlannerChoice(make) if make else PlannerChoice(), goals=goals),
                robot,
                self.journal,
                scale_image,
                **given,
            ),
            config,
        )
        self.events = []
        self._changed = asyncio.Event()
        robot.on_change = self._changed.set
        self._count = 0
        self.pilot.subscribe(self.events.append)
        self.pilot.watch_status(self._changed.set)

    def submit(self, text="do it", *, session="default", task_id=None, audio=b"", **context):
        self._count += 1
        task_id = f"{id(self)}-{self._count}" if task_id is None else task_id
        task = Task(text, task_id, session, audio=audio)
        return self.pilot.submit(with_context(task, json.dumps(context), self.pilot.limits))

    async def until(self, condition):
        while not (value := condition()):
            self._changed.clear()
            await asyncio.wait_for(self._changed.wait(), 30)
        return value

    async def reaches(self, name, state):
        def found():
            records = [body.record for body in self.bodies(events.CallChanged)]
            latest = {record.call.call_id: record for record in records}.values()
            return next((r for r in latest if (r.call.name, r.state) == (name, state)), None)

        return await self.until(found)

    async def waits_for(self, kind):
        await self.until(lambda: self.pilot.status().front.waiting_for is kind)
        return self.pilot.status().front

    def bodies(self, kind):
        return [event.body for event in self.events if isinstance(event.body, kind)]

    def history(self, session="default"):
        return self.journal.history(session)[1]

    def outcomes(self, session="default"):
        told = [m for m in self.history(session) if isinstance(m, ToolMessage)]
        return [(message.name, message.outcome.value) for message in told]

    def told(self, origin):
        return [m for m in self.history() if isinstance(m, UserMessage) and m.origin is origin]


@asynccontextmanager
async def bench(state_dir, *replies, model=None, robot=None, turn=None, active=True, **parts):
    made = Bench(state_dir, model or ScriptedModel(*replies), robot or Robot(), turn or {}, parts)
    try:
        await made.pilot.start(active=active)
        yield made
        for request in made.model.requests:
            assert_valid(request.messages)
    finally:
        await made.pilot.close()
        made.journal.close()
