import json
import random

import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.messages import ToolCall
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.settings.errors import ConfigError
from support.engine import bench, call
from support.guarded import PLACES, POLICY, parts

HALL = call("go_to_place", place="hall")


@pytest.mark.parametrize(
    "drive",
    [
        call("go_to_place", place="bench"),
        call("go_to_pose", x=4, y=-2),
        call("go_to_pose", x="3", y="-1"),
        call("go_round", places=["hall", "bench", "hall"]),
        call("approach"),
    ],
)
async def test_no_way_of_driving_enters_a_zone(tmp_path, drive):
    async with bench(tmp_path, drive, **parts(tmp_path)) as b:
        result = await b.submit()
        assert (result.error, b.robot.moves) == (ErrorCode.CALL_FAILED, [])
        assert "inside(goal, 'lab')` is false" in result.message


async def test_the_model_is_told_the_rules_and_the_state(tmp_path):
    async with bench(tmp_path, HALL, **parts(tmp_path)) as b:
        assert (await b.submit()).succeeded
        first = b.model.requests[0]
        assert "lab" in first.system and '"percent": 80' in first.messages[-1].text


async def test_nothing_is_read_while_nothing_needs_it(tmp_path):
    async with bench(tmp_path, **parts(tmp_path)) as b:
        await b.submit("", call={"name": "pick"})
        assert b.robot.sent == [["pick"]]


@pytest.mark.parametrize(
    ("reading", "cause"),
    [
        (CallResult(CallState.SUCCEEDED, '{"percent": 9.9}'), "is false"),
        (CallResult(CallState.SUCCEEDED, '{"percent": null}'), "cannot be evaluated"),
        (CallResult(CallState.SUCCEEDED, "full"), "cannot be evaluated"),
        (CallResult(CallState.FAILED, "no cable"), "state.battery cannot be read: no cable"),
    ],
)
async def test_a_bad_reading_refuses_the_call(tmp_path, reading, cause):
    async with bench(tmp_path, HALL, **parts(tmp_path)) as b:
        b.robot.results["battery"] = reading
        assert cause in (await b.submit()).calls[0].detail
        assert b.robot.moves == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda robot: robot.set("battery", percent=4), "percent >= 5` is false"),
        (lambda robot: robot.slow.add("battery"), "state.battery is stale"),
        (lambda robot: robot.set("pose", x=3.5, y=-2), "on the way, at x 3.50"),
    ],
)
async def test_a_drive_is_cancelled_when_its_condition_fails(tmp_path, change, cause):
    async with bench(tmp_path, HALL, **parts(tmp_path)) as b:
        b.robot.slow.add("go_to_place")
        result = b.submit()
        await b.reaches("go_to_place", CallState.PENDING)
        while not b.robot.moves:
            await b.pilot.state.read(["pose"], float("inf"))
        change(b.robot)
        assert cause in (await result).calls[0].detail
        assert b.robot.cancels[0] == ["go_to_place"] and not result.result().succeeded


async def test_ensure_fails_a_drive_that_ends_elsewhere(tmp_path):
    policy = POLICY + "    ensure: distance(state.pose, goal) < 0.5\n"
    async with bench(tmp_path, HALL, "There.", HALL, **parts(tmp_path, policy)) as b:
        assert (await b.submit()).calls[0].state is CallState.FAILED
        b.robot.set("pose", x=0.1, y=1)
        assert (await b.submit()).succeeded


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("state.batery.percent > 1", "did you mean 'battery'"),
        ("inside(goal, 'lap')", "no zone 'lap'"),
        ("state.battery.percent >", "Syntax"),
        ("1 + 1", "true or false"),
        ("state.battery.percent > '10'", "without quotes"),
        ("distanse(goal, goal) < 1", "distanse"),
    ],
)
def test_a_bad_condition_stops_the_start_with_its_line(tmp_path, condition, cause):
    with pytest.raises(ConfigError, match=f"policy.yaml:11: .*{cause}"):
        parts(tmp_path, f"{POLICY}    ensure: {condition}\n")


def any_drive(chance):
    x, y = chance.choice([3, 4.5, 6, 0, 2.99]), chance.choice([-4, -2, -1, 1])
    names = chance.choices(list(PLACES), k=3)
    return chance.choice(
        [
            ("go_to_place", {"place": names[0]}),
            ("go_to_place", {"place": names[0], "x": 0, "y": 0}),
            ("go_to_pose", {"x": x, "y": y}),
            ("go_to_pose", {"x": x, "y": y, "w": 1}),
            ("go_to_pose", {"x": x, "y": y, "frame": "odom"}),
            ("go_to_pose", {"x": x, "y": y, "via": {"x": 0, "y": 0}}),
            ("go_to_pose", {"x": str(x), "y": str(y)}),
            ("go_round", {"places": names}),
            ("go_round", {"places": json.dumps(names)}),
            ("approach", {}),
        ]
    )


@pytest.mark.parametrize("seed", range(4))
async def test_no_planner_passes_a_guard_whatever_it_sends(tmp_path, seed):
    pytest.importorskip("pydantic_monty")
    chance = random.Random(seed)
    async with bench(tmp_path, turn={"programs": True}, **parts(tmp_path)) as b:
        for _ in range(40):
            (name, arguments), percent = any_drive(chance), chance.choice([9, 80, 80])
            b.robot.set("battery", percent=percent)
            before, way = (
                len(b.robot.moves),
                chance.choices(["tool", "direct", "program"], [4, 4, 1]),
            )
            code = f"for _ in range(2):\n try: {name}(**{arguments})\n except Exception: pass"
            b.model.replies.clear()
            b.model.replies.append(
                ToolCall("", name, json.dumps(arguments))
                if way == ["tool"]
                else call("run_program", code=code)
            )
            direct = {"call": {"name": name, "arguments": arguments}} if way == ["direct"] else {}
            await b.submit("" if direct else "go", **direct)
            for _, sent in b.robot.moves[before:]:
                assert percent >= 10 and "bench" not in json.dumps(sent)
                assert not (3 <= sent.get("x", 0) <= 6 and -4 <= sent.get("y", 0) <= -1)
        assert b.robot.moves
