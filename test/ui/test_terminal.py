"""The terminal commands as processes, against the engine with a scripted model."""

import asyncio
import json
import signal
import socket
import subprocess
import sys

import pytest

from robonix_pilot.cli.main import main
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.rpc.access import Access
from support.certificates import self_signed
from support.engine import call
from support.terminal import Command, command, pilot_in

IMPATIENT = {"stop_timeout_s": 0.01}


async def moving(b, **task):
    b.robot.slow.add("move")
    result = b.submit(**task)
    await b.reaches("move", CallState.RUNNING)
    return result


async def test_ask_prints_plain_lines(tmp_path):
    async with pilot_in(tmp_path, call("move", to="dock"), "There.\x1b[2J") as b:
        asked = await command(tmp_path, "ask", "go", "home")
    assert (asked.status, asked.errors, b.robot.sent) == (0, "", [["move"]])
    assert [line.split()[:2] for line in asked.output.splitlines()] == [
        ["you", "go"],
        ["plan", "1."],
        ["start", 'move(to="dock")'],
        ["done", "move:"],
        ["pilot", "There.[2J"],
        ["task", "Done:"],
    ]


async def test_a_model_that_claims_success_does_not_make_ask_succeed(tmp_path):
    async with pilot_in(tmp_path, call("pick", to="cup"), "I have it!\x9b\x7f") as b:
        b.robot.results["pick"] = CallResult(CallState.FAILED, "it slipped")
        asked = await command(tmp_path, "ask", "--json", "pick it up")
    result = json.loads(asked.output)
    assert (asked.status, result["state"], result["error"]) == (1, "completed", "call_failed")
    assert not result["succeeded"] and result["calls"][0]["arguments"] == {"to": "cup"}
    assert asked.output.rstrip().isprintable() and "it slipped" in asked.errors


@pytest.mark.parametrize(
    ("obeys", "status", "words"), [(True, 130, "confirmed: stopped"), (False, 4, "NOT confirmed")]
)
async def test_ctrl_c_in_ask_stops_the_robot_and_says_how_that_went(tmp_path, obeys, status, words):
    async with pilot_in(tmp_path, call("move"), turn={} if obeys else IMPATIENT) as b:
        b.robot.slow, b.robot.obeys = {"move"}, obeys
        async with Command(tmp_path, "ask", "go") as ask:
            await ask.shows("start")
            ask.process.send_signal(signal.SIGINT)
            assert await ask.ends() == status
    assert words in ask.output and ["move"] in b.robot.cancels


async def test_ask_can_still_stop_the_robot_when_its_reader_has_gone(tmp_path):
    released = asyncio.Event()
    async with pilot_in(tmp_path, [released, "Going.", call("move")]) as b:
        b.robot.slow.add("move")
        async with Command(tmp_path, "ask", "go") as ask:
            await ask.shows("you")
            ask.stop_reading()
            released.set()
            await b.reaches("move", CallState.RUNNING)
            ask.process.terminate()
            assert (await ask.ends(), ask.errors) == (130, "")
        assert b.pilot.status().state is State.STOPPED


async def test_ask_tells_a_stop_by_somebody_else_from_a_lost_pilot(tmp_path):
    async with pilot_in(tmp_path, [asyncio.Event()], [asyncio.Event()]) as b:
        for end, status in ((b.pilot.abort, 3), (b.service.close, 5)):
            async with Command(tmp_path, "ask", "think") as ask:
                await ask.shows("you")
                await b.waits_for(Wait.MODEL)
                await end()
                assert await ask.ends() == status
    assert "not known" in ask.output


async def test_call_lists_the_capabilities_and_runs_one_with_no_model(tmp_path):
    async with pilot_in(tmp_path) as b:
        assert "move([to], [metres])  move\n" in (await command(tmp_path, "call")).output
        listed = (await command(tmp_path, "call", "--json")).output.splitlines()
        assert all(json.loads(line)["schema"] for line in listed)
        moved = await command(tmp_path, "call", "move", "to=NaN", "--json", "metres=1.5")
        assert json.loads(moved.output)["calls"][0]["arguments"] == {"to": "NaN", "metres": 1.5}
        b.robot.results["pick"] = CallResult(CallState.FAILED, "it slipped")
        picked = await command(tmp_path, "call", "pick", "--arguments", '{"to": "cup"}')
        assert (moved.status, picked.status) == (0, 1) and "it slipped" in picked.output
    assert (b.robot.sent, b.model.requests) == ([["move"], ["pick"]], [])


@pytest.mark.parametrize(
    "line", ["move dock", "move to=a to=b", "move to=a --arguments={}", "move --arguments=[]"]
)
def test_call_refuses_arguments_that_it_cannot_read(line, capsys):
    assert main(["call", *line.split()]) == 2
    assert "bad arguments" in capsys.readouterr().err


async def test_ctrl_c_in_call_stops_the_robot(tmp_path):
    async with pilot_in(tmp_path) as b:
        b.robot.slow.add("move")
        async with Command(tmp_path, "call", "move") as called:
            await called.shows("start")
            called.process.send_signal(signal.SIGINT)
            assert await called.ends() == 130
    assert b.robot.cancels == [["move"]]


async def test_approve_lists_and_decides_exactly_one_call(tmp_path):
    replies = (call("discard", to="bin"), call("discard", to="sea"))
    async with pilot_in(tmp_path, *replies) as b, Command(tmp_path, "ask", "tidy up") as ask:
        first = (await ask.shows(r"robonix-pilot approve (\w+) "))[1]
        listed, wrong = await asyncio.gather(
            command(tmp_path, "approve"), command(tmp_path, "approve", first[:6])
        )
        assert listed.output == f'{first}  discard(to="bin")\n'
        assert (wrong.status, b.robot.sent) == (1, [])
        approved = await command(tmp_path, "approve", first)
        assert (approved.status, approved.output) == (0, 'approved discard(to="bin")\n')
        second = (await ask.shows(r"robonix-pilot approve (\w+) "))[1]
        assert (await command(tmp_path, "approve", second, "--refuse", "--reason=no")).status == 0
        assert await ask.ends() == 1
    assert b.robot.sent == [["discard"]] and "not approved: no" in ask.output


async def test_chat_on_a_terminal_steers_answers_approves_and_stops(tmp_path):
    replies = (
        call("move"),
        call("ask_user", question="Which one?\x1b]0;title\x07"),
        call("discard", to="bin"),
        ["Half a sent", asyncio.Event()],
        [asyncio.Event()],
    )
    async with pilot_in(tmp_path, *replies) as b, Command(tmp_path, "chat", terminal=True) as chat:
        b.robot.slow.add("move")
        await chat.shows(">")
        chat.type("go\r")
        await b.reaches("move", CallState.RUNNING)
        chat.type("and bin it\r")
        await chat.shows("type your answer")
        chat.type("the red one\r")
        start = (await chat.shows(r"/approve (\w{4}) or"))[1]
        chat.type("/approve\r")
        await chat.shows(r"to allow discard\(to=\"bin\"\)")
        assert b.robot.sent == [["move"]]
        chat.type(f"/approve {start}\r")
        await chat.shows("Half")
        chat.type("\x03")
        await chat.shows("confirmed: stopped")
        assert (b.robot.sent, b.robot.cancels) == ([["move"], ["discard"]], [["move"]])
        chat.type("again\r")
        await b.waits_for(Wait.MODEL)
        chat.type("\x04")
        assert await chat.ends() == 0
        assert b.pilot.status().state is State.STOPPED
    assert chat.output.count("Which one?]0;title") == 1 and "\x1b]0" not in chat.output


async def test_chat_on_pipes_shows_a_steered_turn_once_and_waits_for_its_end(tmp_path):
    replies = (call("move"), "Still going.", "Arrived.")
    async with pilot_in(tmp_path, *replies) as b, Command(tmp_path, "chat") as chat:
        b.robot.slow.add("move")
        chat.type("/aprove 1234\n\ngo\n")
        await b.reaches("move", CallState.RUNNING)
        chat.type("how far?")
        chat.end_input()
        await chat.shows("Still going")
        b.robot.finish("move")
        assert await chat.ends() == 0
    said = ("not sent", "how far?", "Still going.", "Arrived.", "Done: ")
    assert [chat.output.count(words) for words in said] == [1] * len(said)
    assert "\x1b" not in chat.output


async def test_stop_fails_until_an_unconfirmed_stop_is_cleared(tmp_path):
    async with pilot_in(tmp_path, call("move"), turn=IMPATIENT) as b:
        b.robot.obeys = False
        await moving(b)
        stop = await command(tmp_path, "stop")
        assert stop.status == 4 and "stop --clear" in stop.errors
        assert (await command(tmp_path, "stop", "--clear")).output.startswith("cleared: ")
        assert (await command(tmp_path, "stop")).status == 0


async def test_a_stop_with_words_that_name_nothing_never_succeeds_while_the_robot_moves(tmp_path):
    async with pilot_in(tmp_path, "Done.", call("move"), call("move")) as b:
        await b.submit(task_id="patrol", session="earlier")
        result = await moving(b)
        ended, mistyped = await asyncio.gather(
            command(tmp_path, "stop", "patrol"), command(tmp_path, "stop", "3f2a")
        )
        assert (ended.status, mistyped.status, result.done()) == (0, 1, False)
        assert "NOTHING was stopped" in mistyped.errors
        words = await command(tmp_path, "stop", "now")
        assert (words.status, words.output, result.done()) == (0, "stopped\n", True)
        result = await moving(b)
        assert (await command(tmp_path, "stop", "that", "thing")).status == 0 and result.done()


async def test_with_two_pilots_only_a_stop_needs_no_name(tmp_path):
    async with (
        pilot_in(tmp_path, call("move"), name="r1.pilot") as one,
        pilot_in(tmp_path, call("move"), name="r2.pilot") as two,
    ):
        first, second = await moving(one, task_id="t1"), await moving(two)
        lines = (["ask", "go"], ["stop", "--clear"])
        for refused in await asyncio.gather(*(command(tmp_path, *line) for line in lines)):
            assert refused.status == 2 and "(/r1/pilot, /r2/pilot)" in refused.errors
        assert "/r1/pilot: stopped" in (await command(tmp_path, "stop", "t1")).output
        assert first.done() and not second.done()
        stop = await command(tmp_path, "stop", ROBONIX_CONFIG_PATH=str(tmp_path / "gone.yaml"))
        lines = sorted(stop.output.splitlines())  # each is printed as it comes
        assert lines == ["/r1/pilot: nothing was running", "/r2/pilot: stopped"]
        assert stop.status == 0 and "gone.yaml" in stop.errors


async def test_a_pilot_at_an_address_needs_its_certificate_and_token(tmp_path):
    grpc = self_signed(tmp_path / "keys")
    async with pilot_in(tmp_path / "elsewhere", access=Access.load(grpc)) as b:
        line = ("ask", "hello", "--pilot", b.address, "--grpc-ca-file", grpc.ca_file)
        good, bad = await asyncio.gather(
            command(tmp_path, *line, ROBONIX_PILOT_GRPC_TOKEN=grpc.token), command(tmp_path, *line)
        )
    assert (good.status, bad.status, len(b.model.requests)) == (0, 5, 1)
    assert "grpc.token" in bad.output


async def test_a_stop_that_reaches_nobody_says_that_it_is_not_confirmed(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        stop = await command(tmp_path, "stop", "--pilot", "{}:{}".format(*deaf.getsockname()))
    assert stop.status == 5 and "NOT confirmed" in stop.errors


def test_stop_imports_nothing_heavy():
    code = "import sys, robonix_pilot.cli.main, robonix_pilot.cli.stop; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"rich", "prompt_toolkit", "rclpy", "numpy", "openai", "jsonschema"} & set(loaded)
