"""What a reload means for running work. test/system/test_reload.py has the executor's half."""

import asyncio
import gc
import weakref
from contextlib import asynccontextmanager

import pytest

pytest.importorskip("pydantic_monty")

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.events import BatchSent, Finished
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.routines.file import load_routines
from robonix_pilot.core.state.conditions import Reading
from robonix_pilot.core.tasks import Wait
from robonix_pilot.core.user_files import NewFiles, ReloadError, UserFiles
from robonix_pilot.settings.errors import ConfigError
from support.engine import bench, call
from support.guarded import POLICY, parts

NO_RULES = "rules: []"
ERRAND = """
  - name: errand
    program: |
      pick()
      move(metres=3)
"""


class Files:
    """The real loaders, for a robot whose capabilities are in no file."""

    def __init__(self, folder, robot):
        self.folder, self.robot = folder, robot

    async def read(self, saved):
        try:
            policy = load_policy(self.folder / "policy.yaml")
            routines = load_routines(self.folder / "routines.yaml", policy.world)
        except ConfigError as error:
            raise ReloadError(str(error)) from None
        return NewFiles(UserFiles(policy, tuple(routines)), self.robot.offered, [])

    def may_come_later(self, match):
        return False

    async def commit(self, still_read):
        pass

    async def discard(self):
        pass


@asynccontextmanager
async def reloadable(folder, *replies, policy=NO_RULES, routines=""):
    given = parts(folder, policy, routines)
    async with bench(folder, *replies, files=Files(folder, given["robot"]), **given) as b:

        async def reload(policy=policy, routines=routines):
            (folder / "policy.yaml").write_text(policy)
            (folder / "routines.yaml").write_text(f"routines:\n{routines}")
            return await b.pilot.reload()

        b.reload = reload
        yield b


async def held_at_pick(b, **task):
    b.robot.slow.add("pick")
    running = b.submit(**task)
    await b.reaches("pick", CallState.RUNNING)
    return running


def rule(text):
    return f"state: {{battery: battery}}\nrules:\n  - {{match: move, {text}}}\n"


STRICT = {
    "deny: true": "does not allow move",
    "limits: {metres: {max: 2}}": "metres must be at most 2",
    "require: state.battery.percent > 90": "state.battery.percent > 90",
}


@pytest.mark.parametrize("task", [{}, {"text": "", "routine": "errand"}], ids=["model", "program"])
@pytest.mark.parametrize("effect", STRICT)
async def test_a_stricter_rule_holds_from_the_next_call(tmp_path, effect, task):
    reply = [call("pick"), call("move", metres=3)]  # both are resolved before the reload
    async with reloadable(tmp_path, reply, routines=ERRAND) as b:
        running = await held_at_pick(b, **task)
        assert await b.reload(policy=rule(effect)) == "rules: added move\nreadings: added battery"
        b.robot.finish("pick")
        assert STRICT[effect] in (await running).calls[-1].detail
        assert b.robot.moves == [("pick", {})]


@pytest.mark.parametrize("effect", STRICT)
async def test_a_rule_that_is_lifted_still_holds_for_a_running_task(tmp_path, effect):
    async with reloadable(tmp_path, call("pick"), call("move", metres=3), policy=rule(effect)) as b:
        running = await held_at_pick(b)
        await b.reload(policy=NO_RULES)
        b.robot.finish("pick")
        assert STRICT[effect] in (await running).calls[-1].detail
        assert b.robot.moves == [("pick", {})]
        assert (await b.submit("", call={"name": "move", "arguments": {"metres": 3}})).succeeded


async def test_a_new_need_for_approval_holds_for_a_call_that_was_already_planned(tmp_path):
    async with reloadable(tmp_path, [call("pick"), call("move", metres=3)]) as b:
        running = await held_at_pick(b)
        await b.reload(policy=rule("needs_approval: true"))
        b.robot.finish("pick")
        asked = await b.waits_for(Wait.APPROVAL)
        assert b.robot.moves == [("pick", {})]
        assert b.pilot.approve(asked.waiting_call.call.call_id, allow=True)
        assert (await running).succeeded
        assert b.robot.moves[-1] == ("move", {"metres": 3})


async def test_a_zone_that_has_moved_holds_in_both_places_for_a_running_task(tmp_path):
    moved = POLICY.replace("[[3, -4], [6, -4], [6, -1], [3, -1]]", "[[3, 4], [6, 4], [6, 1]]")
    drives = [call("go_to_pose", x=5, y=y) for y in (-2, 3, 8)]
    async with reloadable(tmp_path, call("pick"), *drives, policy=POLICY) as b:
        running = await held_at_pick(b)
        assert await b.reload(policy=moved) == "zones: changed lab"
        b.robot.finish("pick")
        await running
        assert (
            await b.submit("", call={"name": "go_to_pose", "arguments": {"x": 5, "y": -2}})
        ).succeeded
        assert [arguments.get("y") for _, arguments in b.robot.moves] == [None, 8, -2]


async def test_a_running_drive_keeps_its_guard_and_the_reading_that_it_needs(tmp_path):
    async with reloadable(tmp_path, policy=POLICY) as b:
        b.robot.slow.add("go_to_place")
        running = b.submit("", call={"name": "go_to_place", "arguments": {"place": "hall"}})
        await b.until(lambda: b.bodies(BatchSent))
        told = await b.reload(policy=NO_RULES)
        assert told == "rules: removed go_*\nzones: removed lab\nreadings: removed battery, pose"
        b.robot.set("battery", percent=1)
        assert "state.battery.percent is 1" in (await running).message


async def test_a_running_routine_keeps_the_routines_that_it_began_with(tmp_path):
    routines = ERRAND.replace("move(metres=3)", "step()\n      other()")
    routines += "  - {name: step, program: move(metres=1)}\n"
    other = "  - {name: other, program: move(metres=2)}\n"
    async with reloadable(tmp_path, routines=routines + other) as b:
        running = await held_at_pick(b, text="", routine="errand")
        told = await b.reload(routines="  - {name: step, program: move(metres=9)}\n")
        assert told == "routines: changed step; removed errand, other"
        b.robot.finish("pick")
        assert (await running).succeeded
        assert (await b.submit("", routine="step")).succeeded
        assert [arguments.get("metres") for _, arguments in b.robot.moves] == [None, 1, 2, 9]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"policy": rule("deny: maybe")}, r"policy.yaml:3: deny must be"),
        ({"policy": "rules:\n - {match: mvoe, deny: true}"}, r"policy.yaml:2: .*mean 'move'"),
        ({"policy": rule("limits: {metre: {max: 1}}")}, r"policy.yaml:3: .*no argument 'metre'"),
        ({"policy": POLICY.replace('  pose: "*/pose"\n', "")}, r"policy.yaml:7: a zone can be"),
        ({"policy": rule("deny: true"), "routines": "  - {name: a}"}, r"routines.yaml:2: a needs"),
    ],
)
async def test_a_mistake_in_one_file_keeps_all_the_old_ones(tmp_path, files, cause):
    async with reloadable(tmp_path, routines=ERRAND) as b:
        with pytest.raises(ReloadError, match=f"{cause}.*The old files stay in force"):
            await b.reload(**{"routines": "", **files})
        assert (await b.submit("", routine="errand")).succeeded
        assert await b.reload() == "nothing has changed"


async def test_only_a_trigger_that_has_changed_fires_again(tmp_path):
    def when(name, limit, metres):
        keys = f"when: state.battery.percent < {limit}, program: move(metres={metres})"
        return f"  - {{name: {name}, {keys}}}\n"

    async def made(count):
        await b.until(lambda: len(b.bodies(Finished)) >= count)

    async with reloadable(tmp_path, policy=POLICY, routines=when("low", 90, 1)) as b:
        await made(1)
        await b.reload(routines=when("low", 90, 2) + when("lower", 85, 3))
        await made(2)
        await b.reload(routines=when("low", 95, 4) + when("lower", 85, 5))
        await made(3)
        assert [arguments["metres"] for _, arguments in b.robot.moves] == [1, 3, 4]


def test_a_policy_that_is_replaced_is_freed_and_its_conditions_still_work(tmp_path):
    conditions = parts(tmp_path)["policy"].world.conditions
    condition, freed = conditions.compile("inside(state.pose, 'lab')"), weakref.ref(conditions)
    del conditions
    gc.collect()
    assert freed() is None
    assert condition.evaluate({"pose": Reading({"x": 4, "y": -2})}) is True


async def test_a_reload_keeps_an_unconfirmed_stop(tmp_path):
    async with reloadable(tmp_path) as b:
        running = await held_at_pick(b, text="", call={"name": "pick"})
        b.robot.finish("pick", CallState.UNKNOWN)
        await running
        await asyncio.gather(b.reload(policy=POLICY), b.pilot.reload())
        refused = await b.submit("", call={"name": "move"})
        assert "may still be moving" in refused.message
