"""Pages of the history, and its search."""

from robonix_pilot.control.messages import CONTROL, pb
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel
from support.engine import call
from support.terminal import pilot_in


async def read(b, **fields):
    channel = Channel(b.address, Access())
    try:
        return await channel.call(
            CONTROL.methods["ReadHistory"], pb.ReadHistoryRequest(**fields), 30
        )
    finally:
        await channel.close()


async def test_pages_follow_each_other_in_the_order_in_which_tasks_ended(tmp_path):
    async with pilot_in(tmp_path) as b:
        b.robot.slow = {"drive"}
        driving = b.submit(task_id="long", session="other", call={"name": "drive"})
        for number in range(4):
            await b.submit(task_id=str(number), call={"name": "battery"})
        page = await read(b, last=3, also=[{"task_id": "long", "session_id": "other"}])
        assert ([task.task_id for task in page.tasks], page.more) == (["3", "2", "1"], True)
        assert page.also[0].calls[0].call.name == "drive"
        b.robot.finish("drive")
        await driving
        older = await read(b, last=3, before=page.tasks[-1].number)
        assert ([task.task_id for task in older.tasks], older.more) == (["0"], False)
        assert (await read(b, last=1)).tasks[0].task_id == "long"


async def test_a_search_takes_words_in_any_order_and_case_and_a_stop_is_no_failure(tmp_path):
    async with pilot_in(tmp_path, call("pick", to="red_cup"), "No luck.") as b:
        b.robot.results["pick"], b.robot.slow = CallResult(CallState.FAILED, "slipped"), {"drive"}
        await b.submit("Zur Küche, große Straße", task_id="failed")
        driving = b.submit(call={"name": "drive"})
        await b.until(lambda: b.robot.running)
        await b.pilot.abort()
        await driving
        for words in ("KÜCHE zur", "STRASSE", "cup red", "pick slipped", "luck"):
            assert [task.task_id for task in (await read(b, search=words)).tasks] == ["failed"]
        assert not (await read(b, search="küche %")).tasks
        assert [task.task_id for task in (await read(b, only_failures=True)).tasks] == ["failed"]
