"""The queue, through the commands and the client."""

import asyncio
import json
import signal

import pytest

from robonix_pilot.client import AsyncClient, PilotError
from robonix_pilot.core.calls import CallState
from support.engine import call
from support.queueing import becomes, direct, is_sent, made, states
from support.terminal import Command, command, pilot_in


async def run(home, *words):
    ran = await command(home, *words)
    return ran.status, ran.output + ran.errors


async def test_an_urgent_call_pauses_a_drive_and_its_sender_sees_that(tmp_path):
    async with pilot_in(tmp_path) as b, Command(tmp_path, "call", "drive", "to=hall") as patrol:
        b.robot.slow |= {"drive", "move"}
        await is_sent(b, 1)
        async with Command(tmp_path, "call", "--priority", "5", "move") as urgent:
            await patrol.shows(r"paused  it gave way to move")
            _, listed = await run(tmp_path, "queue")
            assert [line.split()[1:3] for line in listed.splitlines()] == [
                ["STATE", "PRIORITY"],
                ["running", "5"],
                ["paused", "0"],
            ]
            await is_sent(b, 2)
            b.robot.slow.clear()
            b.robot.finish("move")
            assert (await urgent.ends(), await patrol.ends()) == (0, 0)


async def test_the_commands_change_the_queue(tmp_path):
    async with pilot_in(tmp_path) as b:
        b.robot.slow.add("move")
        results = [direct(b, "move", to=name, id=f"task-{name}") for name in "abc"]
        await b.until(lambda: len(states(b)) == 3)
        assert (await run(tmp_path, "queue", "move", "task-c", "--priority", "-2"))[0] == 0
        assert "is cancelled" in (await run(tmp_path, "queue", "cancel", "task-b"))[1]
        assert not (await results[1]).succeeded
        assert (await run(tmp_path, "queue", "pause", "nope"))[0] == 1
        lines = (await run(tmp_path, "queue", "--json"))[1].splitlines()
        assert [(one["state"], one["priority"]) for one in map(json.loads, lines)] == [
            ("running", 0),
            ("waiting", -2),
        ]


async def test_the_client_lists_a_long_queue_whole_and_changes_it(tmp_path):
    async with pilot_in(tmp_path) as b, AsyncClient(b.address) as client:
        b.robot.slow.add("move")
        for number in range(250):
            direct(b, "move", to=f"{number}", id=f"task-{number}", session=f"s{number % 100}")
        await b.until(lambda: list(states(b).values()).count("waiting") == 249)
        assert [one.task_id for one in await client.queue()] == [f"task-{n}" for n in range(250)]
        assert (await client.status()).queue_length == 250
        await client.manage_queue(pause="task-1")
        await client.manage_queue(move="task-249", before="task-2")
        with pytest.raises(PilotError, match="move goes with"):
            await client.manage_queue(move="task-3")
        await is_sent(b, 1)
        b.robot.finish("move")
        await is_sent(b, 2)
        assert made(b) == ["move 0", "move 249"]
        assert "Tasks that waited" in (await client.stop()).message
        assert await client.queue() == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_ending_ones_own_task_leaves_the_rest_alone(tmp_path, number):
    later = call("schedule", task="go", in_s=900)
    async with pilot_in(tmp_path, later) as b:
        await b.submit()
        b.robot.slow.add("move")
        async with Command(tmp_path, "call", "move", "to=mine") as mine:
            await b.reaches("move", CallState.RUNNING)
            other = direct(b, "move", to="theirs", id="other", session="other")
            await becomes(b, "other", "waiting")
            b.robot.slow.clear()
            mine.process.send_signal(number)
            assert await mine.ends() == 130
        assert (await asyncio.wait_for(other, 30)).succeeded
        assert list(states(b).values()) == ["scheduled"] and not b.pilot.status().triggers_paused
