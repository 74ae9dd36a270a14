"""`eval` and `replay` with a world. The model is scripted, and nothing moves."""

import json

import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.model.scripted import Call
from support.engine import call
from support.house import house, house_bench, made_house
from support.scripted import RecordingServer
from support.terminal import command

BOTH = "(and (thing_at apple shelf) (thing_at coffee_pot shelf))"
WORLD = ("--world-file", house.WORLD_FILE)


def achieve(goal):
    return [Call("achieve", {"goal": goal}), "Done."]


async def run(home, replies, *arguments):
    with RecordingServer(replies) as server:
        flags = "--vlm-upstream", server.url, "--vlm-model", server.model, "--json"
        return await command(home, *arguments, *WORLD, *flags), server


async def evaluate(folder, sentences, replies):
    tools = [
        {"name": one.short_name, "description": "x", "input_schema": dict(one.schema)}
        for one in house.capabilities()
    ]
    tools[0]["input_schema"]["x-pilot"] = {"read_only": True}
    (folder / "robot.json").write_text(json.dumps(tools))
    (folder / "suite.yaml").write_text(json.dumps(sentences))
    files = "--capabilities-file", folder / "robot.json", "--suite", folder / "suite.yaml"
    return await run(folder, replies, "eval", *files)


async def test_a_sentence_is_scored_by_its_goal_and_the_model_gets_the_state(tmp_path):
    sentence = {"instruction": "clear up", "calls": [["achieve", {"goal": BOTH}]]}
    state = {"house": made_house().get_house() | {"robot_at": "the attic"}}
    reordered = '(and (thing_at "Coffee Pot" shelf) (thing_at apple shelf))'
    replies = [*achieve(reordered), *achieve("(thing_at apple shelf)"), "No."]
    ran, server = await evaluate(
        tmp_path, [sentence | {"state": state}, sentence, sentence], replies
    )
    assert ran.status == 0, ran.errors
    scores = [task["score"] for task in json.loads(ran.output)["tasks"]]
    assert scores == ["right", "wrong motion", "nothing"]
    assert "the attic" in str(server.requests[0].body)


async def test_a_mistake_in_a_listed_goal_is_found_before_the_model_is_asked(tmp_path):
    sentence = {"instruction": "x", "calls": [["achieve", {"goal": "(thing_in apple shelf)"}]]}
    ran, server = await evaluate(tmp_path, [sentence], [])
    assert (ran.status, server.requests) == (2, []) and "thing_in" in ran.errors


async def test_a_replay_compares_the_goals_and_not_the_solvers_steps(tmp_path):
    (folder := tmp_path / "robonix_pilot" / "pilot").mkdir(parents=True)
    async with house_bench(folder, call("achieve", goal=BOTH)) as b:
        assert (await b.submit("clear up")).verdict == "achieved"
    ran, _ = await run(tmp_path, achieve(BOTH), "replay", "last")
    report = json.loads(ran.output)
    assert report["same"] and report["before"] == [f'achieve(goal="{BOTH}")'], report
