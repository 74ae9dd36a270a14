"""`routine save`: the saved routine does what the person's task did, once."""

from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

pytest.importorskip("pydantic_monty")

from robonix_pilot.client import AsyncClient, PilotError
from robonix_pilot.core import events
from robonix_pilot.ui.terminal.saving import save
from support.engine import call, capability
from support.guarded import parts
from support.terminal import command, pilot_in

ROUTINES = """
  - {name: twice, program: "move(metres=1)\\nmove(metres=2)"}
  - {name: tidy, task: tidy up}
  - {name: low, when: state.battery.percent < 20, program: pick()}
"""
CODE = "x=1);discard();move(y"
ODD = {
    "from": "a",
    "from_": "b",
    "a-b": "c",
    "a_b": "d",
    CODE: "e",
    "x²": "f",
    "": "g",
    "größe": "h",
}


@asynccontextmanager
async def saving(home):
    given = parts(home, "state: {battery: battery}", ROUTINES)
    declared = {"type": "object", "properties": {key: {"type": "string"} for key in ODD}}
    opened = {"type": "object", "properties": {"to": {}}, "additionalProperties": True}
    given["robot"].offered += (
        replace(capability("pick-up"), schema=declared),
        replace(capability("pick_up"), schema=opened),
        replace(capability("print"), schema={"type": "object"}),
    )
    async with (
        pilot_in(home, turn={"programs": True}, **given) as b,
        AsyncClient(b.address) as b.client,
    ):
        yield b


def side_effects(b):
    calls = [made for batch in b.robot.batches for made in batch.calls]
    b.robot.batches.clear()
    return [(one.name, one.arguments) for one in calls if one.name != "battery"]


TASKS = {
    "a drive and programs": [
        [
            call("go_to_place", place="hall"),
            call("run_program", code="for n in (1, 2):\n    move(metres=n)"),
            call("pick"),
        ]
    ],
    "a routine": [[call("twice"), call("pick")]],
    "a routine with a task": [call("tidy"), call("pick")],
    "a composite capability": [[call("approach"), call("pick")]],
    "odd names": [[call("pick-up", **ODD), call("pick_up", **ODD), call("print", **ODD)]],
}


async def test_the_routine_repeats_the_task(tmp_path):
    async with saving(tmp_path) as b:
        for number, (kind, replies) in enumerate(TASKS.items()):
            b.model.replies += replies
            assert (await b.submit(kind)).succeeded
            done = side_effects(b)
            await save(b.client, f"again{number}")
            assert (await b.client.run(routine=f"again{number}")).succeeded
            assert side_effects(b) == done and done, kind


async def test_a_trigger_is_not_saved_and_no_routine_is_overwritten(tmp_path):
    async with saving(tmp_path) as b:
        assert (await b.client.call("move", metres=7)).succeeded
        b.robot.set("battery", percent=5)
        await b.until(lambda: len(b.bodies(events.Finished)) == 2)
        ran = await command(tmp_path, "routine", "save", "mine")
        assert ran.output == "saved mine:\nmove(metres=7)\n"

        assert (await b.client.call("move", metres=8)).succeeded
        with pytest.raises(PilotError, match=r"already a routine named mine.*routine forget mine"):
            await save(b.client, "mine")
        assert b.pilot.routines.find("mine").program == "move(metres=7)"
        assert await save(b.client, "other") == "saved other:\nmove(metres=8)"
