"""What the server has to read after a change. The server is scripted."""

import asyncio
from dataclasses import replace

from robonix_pilot.core.capability import Example
from robonix_pilot.core.chat import Tool, Usage
from robonix_pilot.planners.plan.cached_prompt import CachedPrompt
from robonix_pilot.planners.plan.plan_model import PlanModel
from support.greenhouse import TOOLS

HONK = Tool("honk", "Sound the horn.", {}, (Example("give a toot", {}),))


def drive(*places):
    schema = {"properties": {"to": {"type": "string", "enum": list(places)}}, "required": ["to"]}
    return Tool("roll", "Drive.", schema, (Example("go home", {"to": "home"}),), drives=True)


def prompt_for(*tools):
    return PlanModel(None).prompt((*TOOLS, *tools))


def to_read(before, after):
    before, after = str(before.messages()), str(after.messages())
    return after[next(at for at, sign in enumerate(before) if sign != after[at]) :]


def test_a_new_place_changes_only_the_end():
    model = PlanModel(None)
    new = to_read(*(model.prompt((*TOOLS, drive(*all_))) for all_ in (["home"], ["attic", "home"])))
    assert new.startswith(", attic") and len(new) < 120


def test_a_changed_capability_is_an_amendment_at_the_end():
    old, new = prompt_for(drive("home")), prompt_for(HONK)
    rest = to_read(old, old.amended(new))
    assert all(one in rest for one in ("roll is gone", "Sound the horn", "give a toot", "honk()"))
    assert len(rest) < 450
    assert old.task[:7] != new.task[:7], "or the server would not keep both"


def test_a_large_change_is_no_amendment():
    many = [replace(HONK, name=f"honk_{number}") for number in range(60)]
    assert prompt_for().amended(prompt_for(*many)) is None


class Server:
    """It is slow to read one prompt."""

    def __init__(self, slow):
        self.slow, self.reading, self.may_end = slow, asyncio.Queue(), asyncio.Event()

    async def complete(self, body):
        if body and body["messages"][0]["content"] == self.slow.task:
            self.reading.put_nowait(asyncio.current_task())
            await self.may_end.wait()
        return {}, Usage()


async def test_a_task_interrupts_the_reading_of_the_new_prompt():
    old, new = prompt_for(), prompt_for(HONK)
    server = Server(new)
    cached = CachedPrompt(server, quiet_s=0)
    await cached.read_ahead(old)
    ahead = asyncio.create_task(cached.read_ahead(new))
    first = await server.reading.get()
    await cached.complete({})
    await server.reading.get()
    assert first.cancelled() and cached.at_hand(new) == old.amended(new)
    server.may_end.set()
    await ahead
    assert cached.at_hand(new) is new
