"""Written goals, from the task to the verdict, with the real solver."""

import json

import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.client import AsyncClient
from robonix_pilot.core import events
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.tasks import ErrorCode, State, Wait
from robonix_pilot.ui.terminal.saving import program_of
from support.engine import bench, call
from support.house import AT, WorldRobot, house, house_bench, loaded, made_house
from support.terminal import pilot_in

APPLE_IN_FRIDGE = "(thing_at apple fridge)"
APPLE_ON_SHELF = "(thing_at apple shelf)"
TO_THE_SHELF = ["pick_up apple", "go_to shelf", "put_down"]
JAMMED = CallResult(CallState.FAILED, "it is jammed")


def notices(b):
    return [body.text for body in b.bodies(events.Notice)]


async def test_a_goal_is_reached_with_no_model_and_nothing_else_is_moved(tmp_path):
    async with house_bench(tmp_path) as b:
        result = await b.submit(
            "", goal="(and (thing_at apple fridge) (thing_at coffee_pot fridge))"
        )
        assert (result.verdict, b.model.requests) == ("achieved", []), result.message
        assert b.house.at == AT | {"apple": "fridge", "coffee pot": "fridge"}
        assert len(b.robot.steps) <= 10
        words = "The apple and coffee pot are on or in the fridge."
        assert result.final_text == words and notices(b)[0] == f"Goal: {words}"
        told = [c.record.detail for c in b.bodies(events.CallChanged) if "left" in c.record.detail]
        assert told[-1].startswith(f"{words} 1 left: put down (")
        assert len(told) == len(b.robot.steps) == len(result.calls) - 1


async def test_a_dry_run_shows_the_steps_and_moves_nothing(tmp_path):
    async with house_bench(tmp_path) as b:
        result = await b.submit("", goal=APPLE_ON_SHELF, dry_run=True)
        steps = ["1. pick up (apple)", "2. go to (shelf)", "3. put down (apple, shelf)"]
        assert result.final_text.splitlines()[1:] == steps
        assert (result.verdict, b.robot.steps) == ("answered", [])


async def test_a_goal_that_holds_is_achieved_at_once(tmp_path):
    async with house_bench(tmp_path, solver="no-such-solver") as b:
        result = await b.submit("", goal="(thing_at apple counter)")
        assert (result.verdict, b.robot.steps) == ("achieved", [])


async def test_names_come_from_the_readings_where_no_capability_lists_them(tmp_path):
    async with house_bench(tmp_path, offered=house.capabilities(None, None)) as b:
        assert (await b.submit("", goal=APPLE_ON_SHELF)).verdict == "achieved"
        result = await b.submit("", goal="(thing_at apple shelff)")
        assert "knows no place 'shelff'" in result.message and b.robot.steps == TO_THE_SHELF


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"goal": "(thing_at apple"}, "never closed"),
        ({"goal": "apple in fridge"}, "one list in brackets"),
        ({"goal": "(thing_in apple fridge)"}, "did you mean 'thing_at'"),
        ({"goal": "(thing_at apple)"}, "(thing_at ?thing ?place)"),
        ({"goal": "(thing_at ?x fridge)"}, "no parameter '?x'"),
        ({"goal": "(hand_empty)"}, "has no description"),
        ({"goal": "(and)"}, "empty"),
        ({"goal": "(" * 2000}, "nested"),
        ({"goal": ["holding", "apple"]}, "must be a text"),
        ({"dry_run": True}, "dry_run goes with it"),
        ({"goal": APPLE_ON_SHELF, "dryrun": True}, "did you mean 'dry_run'"),
    ],
)
async def test_a_goal_that_cannot_be_read_is_refused(tmp_path, keys, cause):
    async with house_bench(tmp_path) as b:
        result = await b.submit("", **keys)
        assert result.error is ErrorCode.INVALID_TASK and cause in result.message
        assert not b.robot.batches


async def test_without_a_world_there_are_no_goals(tmp_path):
    async with bench(tmp_path) as b:
        assert "--world-file" in (await b.submit("", goal=APPLE_ON_SHELF)).message
        assert "achieve" not in [tool.name for tool in await b.pilot.capabilities()]


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ("(running fridge)", "nothing can make it so that the machine is switched on (fridge)"),
        ("(and (holding apple) (holding juice))", "holds the juice' cannot both be so"),
        (f"(and {APPLE_ON_SHELF} {APPLE_IN_FRIDGE})", "cannot both be so"),
        ("(thing_at fridge apple)", "knows no thing 'fridge'"),
    ],
)
async def test_no_plan_names_the_fact(tmp_path, goal, cause):
    async with house_bench(tmp_path) as b:
        result = await b.submit("", goal=goal)
        assert result.error is ErrorCode.GOAL_NOT_MET and cause in result.message
        assert b.robot.steps == []


async def test_a_surprise_leads_to_a_new_plan(tmp_path):
    async with house_bench(tmp_path) as b:

        def drop_it(_):
            del b.robot.before["go_to"]
            b.house.holding, b.house.at["apple"] = None, "coffee table"

        b.robot.before["go_to"] = drop_it
        assert (await b.submit("", goal=APPLE_ON_SHELF)).verdict == "achieved"
        assert b.robot.steps == [*TO_THE_SHELF[:2], "go_to coffee table", *TO_THE_SHELF]


async def test_calls_and_readings_that_fail_now_and_then_are_made_again(tmp_path):
    async with house_bench(tmp_path, home=made_house(failing=0.3)) as b:
        result = await b.submit("", goal=f"(and {APPLE_IN_FRIDGE} (thing_at juice shelf))")
        assert result.verdict == "achieved", result.message
        assert any(record.state is CallState.FAILED for record in result.calls)


async def test_a_step_that_keeps_failing_is_left_out(tmp_path):
    async with house_bench(tmp_path) as b:
        b.robot.before["put_down"] = lambda _: JAMMED if b.house.robot == "shelf" else None
        result = await b.submit("", goal=APPLE_ON_SHELF)
        assert result.verdict == "not_achieved" and "(apple, shelf): it is jammed" in result.message
        assert b.robot.steps.count("put_down") == 5
        either = f"(or {APPLE_ON_SHELF} (thing_at apple coffee_table))"
        assert (await b.submit("", goal=either)).verdict == "achieved"
        assert b.house.at["apple"] == "coffee table"


async def test_a_success_that_changes_nothing_is_no_success(tmp_path):
    async with house_bench(tmp_path) as b:
        b.robot.before["pick_up"] = lambda _: CallResult(CallState.SUCCEEDED, "Goal achieved!")
        result = await b.submit("", goal="(holding apple)")
        assert result.verdict == "not_achieved" and "reports success" in result.message


async def test_after_an_unknown_outcome_nothing_is_tried(tmp_path):
    async with house_bench(tmp_path) as b:
        b.robot.before["pick_up"] = lambda _: CallResult(CallState.UNKNOWN, "the link broke")
        result = await b.submit("", goal=APPLE_ON_SHELF)
        assert result.state is State.STOP_UNCONFIRMED and b.robot.steps == ["pick_up apple"]


async def test_the_verdict_comes_from_readings_after_the_last_step(tmp_path):
    async def take_it_away():
        b.house.at["apple"] = "counter"

    replies = call("achieve", goal=APPLE_ON_SHELF), [take_it_away, "It is on the shelf."]
    async with house_bench(tmp_path, *replies) as b:
        result = await b.submit("put the apple on the shelf")
        assert result.verdict == "not_achieved" and "apple is on or in the shelf" in result.message


async def test_a_model_can_correct_a_goal_but_not_swap_one_that_has_failed(tmp_path):
    replies = call("achieve", goal="(at apple)"), call("achieve", goal=APPLE_ON_SHELF), "Done."
    async with house_bench(tmp_path, *replies) as b:
        assert (await b.submit()).verdict == "achieved"
        (tool,) = [tool for tool in b.model.requests[0].tools if tool.name == "achieve"]
        assert "(thing_at ?thing ?place): The thing is on or in the place." in tool.description
        b.model.replies += [
            call("achieve", goal=one) for one in ("(running shelf)", APPLE_ON_SHELF)
        ]
        assert (await b.submit()).verdict == "not_achieved"


async def test_facts_that_cannot_be_read_move_nothing(tmp_path):
    async with house_bench(tmp_path) as b:
        b.robot.before["get_house"] = lambda _: JAMMED
        result = await b.submit("", goal=APPLE_ON_SHELF)
        assert "state.house cannot be read: it is jammed" in result.message
        b.robot.before["get_house"] = lambda _: CallResult(CallState.SUCCEEDED, "{}")
        result = await b.submit("", goal=APPLE_ON_SHELF)
        assert "world.yaml:7: facts.robot_at cannot be read" in result.message
        assert b.robot.steps == []


@pytest.mark.parametrize(
    "rule",
    [
        "{match: go_to, limits: {place: {enum: [counter, fridge, coffee table]}}}",
        "{match: go_to, require: args.place != 'shelf'}",
    ],
)
async def test_a_step_that_the_policy_would_refuse_is_planned_around(tmp_path, rule):
    async with house_bench(tmp_path, policy=f"rules: [{rule}]") as b:
        result = await b.submit("", goal=APPLE_ON_SHELF)
        assert "Left out: go to (shelf): " in result.message and b.robot.steps == []
        result = await b.submit("", goal=f"(or {APPLE_ON_SHELF} {APPLE_IN_FRIDGE})")
        assert {record.state for record in result.calls} == {CallState.SUCCEEDED}
        assert b.house.at["apple"] == "fridge"


async def test_a_guard_that_refuses_a_step_is_not_asked_again(tmp_path):
    policy = (
        "state: {house: get_house}\n"
        "rules: [{match: go_to, require: args.place != 'shelf' || size(state.house.holding) == 0}]"
    )
    async with house_bench(tmp_path, policy=policy) as b:
        result = await b.submit("", goal=f"(or {APPLE_ON_SHELF} {APPLE_IN_FRIDGE})")
        assert result.verdict == "achieved" and b.house.at["apple"] == "fridge"
        assert [record.state for record in result.calls].count(CallState.REJECTED) == 1


async def test_a_denied_capability_is_named(tmp_path):
    async with house_bench(tmp_path, policy="rules: [{match: open_door, deny: true}]") as b:
        result = await b.submit("", goal=APPLE_IN_FRIDGE)
        assert "open_door is not offered, or the policy denies it" in result.message


async def test_an_operators_refusal_ends_the_goal(tmp_path):
    async with house_bench(tmp_path, policy="rules: [{match: go_to, needs_approval: true}]") as b:
        result = b.submit("", goal=f"(or {APPLE_ON_SHELF} {APPLE_IN_FRIDGE})")
        await b.waits_for(Wait.APPROVAL)
        waiting = await b.reaches("go_to", CallState.WAITING)
        b.pilot.approve(waiting.call.call_id, allow=False)
        assert "not approved" in (await result).message and b.robot.steps == ["pick_up apple"]


async def test_a_stop_ends_the_step_and_the_goal(tmp_path):
    async with house_bench(tmp_path) as b:
        b.robot.slow.add("go_to")
        result = b.submit("", goal=APPLE_ON_SHELF)
        await b.reaches("go_to", CallState.RUNNING)
        assert (await b.pilot.abort()).confirmed
        assert (await result).state is State.STOPPED and b.robot.steps == TO_THE_SHELF[:2]


async def test_a_routine_can_be_a_goal_and_its_arguments_stay_names(tmp_path):
    routines = """
    routines:
      - {name: shelve, arguments: {what: {type: string}}, goal: "(thing_at {what} shelf)"}
    """
    async with house_bench(tmp_path, routines=routines) as b:
        result = await b.submit("", routine="shelve", arguments={"what": "wine glass"})
        assert result.verdict == "achieved" and b.house.at["wine glass"] == "shelf"
        result = await b.submit("", routine="shelve", arguments={"what": "a b) (holding juice"})
        assert result.verdict == "not_achieved" and "knows no thing" in result.message


async def test_never_holds_for_the_goal_and_for_the_way(tmp_path):
    never = """
never:
  - (thing_at apple fridge)
  - (exists (?p - place) (and (thing_at wine ?p) (not (= ?p shelf))))
  - (and (holding wine) (not (closed cabinet)))
"""
    async with house_bench(tmp_path, more=never) as b:
        result = await b.submit("", goal=APPLE_IN_FRIDGE)
        assert "`never`" in result.message and b.robot.steps == []
        b.house.at["apple"] = "fridge"  # what is so already does not block everything
        b.house.holding, b.house.at["wine"] = "wine", None
        assert (await b.submit("", goal="(holding apple)")).verdict == "achieved"
        assert b.house.at["wine"] == "shelf"


async def test_a_misspelt_name_in_never_blocks_each_goal(tmp_path):
    async with house_bench(tmp_path, more="never: [(thing_at aple fridge)]") as b:
        result = await b.submit("", goal=APPLE_IN_FRIDGE)
        assert "the robot knows no thing 'aple'" in result.message and b.robot.steps == []


async def test_a_goal_can_speak_of_all_things(tmp_path):
    home = made_house()
    home.at |= {"plate": "counter"}
    async with house_bench(tmp_path, home=home) as b:
        result = await b.submit("", goal="(forall (?t - thing) (not (thing_at ?t counter)))")
        assert result.verdict == "achieved" and "counter" not in home.at.values()
        assert home.at["juice"] == "cabinet" and home.at["wine"] == "kitchen table"


@pytest.mark.parametrize("things", [house.THINGS, None])
async def test_hidden_things_are_searched_for(tmp_path, things):
    offered, home = house.capabilities(things), made_house(hidden=True)
    async with house_bench(tmp_path, more=house.SEARCH, home=home, offered=offered) as b:
        result = await b.submit("", goal="(and (thing_at juice shelf) (thing_at wine shelf))")
        assert result.verdict == "achieved", result.message
        assert home.at == AT | {"juice": "shelf", "wine": "shelf"}


async def test_a_thing_that_is_nowhere_is_reported_after_one_round(tmp_path):
    home = made_house(hidden=True)
    del home.at["juice"]
    async with house_bench(tmp_path, more=house.SEARCH, home=home) as b:
        result = await b.submit("", goal="(holding juice)")
        assert result.message.startswith("juice was not found, after a look at: cabinet, coffee")
        assert len(b.robot.steps) == 6 + 3


async def test_a_search_begins_only_if_a_find_could_help(tmp_path):
    async with house_bench(tmp_path, more=house.SEARCH, home=made_house(hidden=True)) as b:
        assert "no plan" in (await b.submit("", goal="(running shelf)")).message
        assert b.robot.steps == []
        b.house.robot = "shelf"
        result = await b.submit("", goal="(exists (?t - thing) (holding ?t))")
        assert result.verdict == "achieved" and b.house.holding


async def test_a_goal_that_is_out_of_sight_at_its_end_is_unverified(tmp_path):
    async with house_bench(tmp_path, more=house.SEARCH, home=made_house(hidden=True)) as b:
        result = await b.submit("", goal=f"(and {APPLE_ON_SHELF} (robot_at counter))")
        assert result.verdict == "unverified" and b.house.at["apple"] == "shelf"


async def test_text_in_a_result_chooses_no_step(tmp_path):
    async with house_bench(tmp_path) as b:
        b.house.at["x) (running dishwasher"] = b.house.at["Ünï 杯"] = "kitchen table"
        b.robot.offered = house.capabilities(None)
        goal = json.dumps("x) (running dishwasher")
        result = await b.submit("", goal=f"(and (thing_at ünï_杯 shelf) (holding {goal}))")
        assert result.verdict == "achieved" and b.house.at["Ünï 杯"] == "shelf" and not b.house.on


async def test_a_client_gives_a_goal_and_saving_the_task_keeps_the_goal(tmp_path):
    robot = WorldRobot(made_house(), house.capabilities())
    parts = loaded(tmp_path, house.WORLD_FILE)
    async with pilot_in(tmp_path, robot=robot, **parts) as b, AsyncClient(b.address) as client:
        assert "needs a goal" in (await client.run("go", dry_run=True)).message
        assert (await client.run(goal=APPLE_ON_SHELF, dry_run=True)).verdict == "answered"
        result = await client.run(goal=APPLE_ON_SHELF)
        assert result.verdict == "achieved" and robot.steps == TO_THE_SHELF
        await b.journal.sync()
        assert program_of(await client.task(result.task_id)) == f"achieve(goal={APPLE_ON_SHELF!r})"


async def test_the_reply_says_where_a_thing_was_seen_unless_the_goal_does(tmp_path):
    async with house_bench(tmp_path, more=house.SEARCH, home=made_house(hidden=True)) as b:
        result = await b.submit("", goal="(not (holding juice))")
        assert "Seen: juice, at cabinet." in result.final_text
        assert "Seen" not in (await b.submit("", goal="(thing_at juice shelf)")).final_text


@pytest.mark.parametrize("in_the_way", [False, True])
async def test_in_a_crowded_world_other_things_move_only_if_the_plan_needs_it(tmp_path, in_the_way):
    home = made_house()
    home.at |= {f"box {number}": "kitchen table" for number in range(30)}
    home.at["box 7"], more = (
        "shelf",
        "never: ['(and (thing_at apple shelf) (thing_at box_7 shelf))']",
    )
    before, offered = dict(home.at), house.capabilities(things=None)
    async with house_bench(tmp_path, more=more * in_the_way, home=home, offered=offered) as b:
        assert (await b.submit("", goal=APPLE_ON_SHELF)).verdict == "achieved"
        moved = {thing for thing, at in home.at.items() if at != before[thing]}
        assert moved == ({"apple", "box 7"} if in_the_way else {"apple"})
