import asyncio
import base64
import itertools
import time

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import Fault, ModelError, Purpose, Usage
from robonix_pilot.core.images import Image, NoImage
from robonix_pilot.core.messages import Origin
from robonix_pilot.core.tasks import ErrorCode, Wait
from robonix_pilot.settings.turn import LimitSettings
from support.engine import ScriptedModel, bench, call

OVERFLOW = ModelError("too long", Fault.OVERFLOW)


class CameraSource:
    def __init__(self, view=None):
        self.view, self.asked = view, []

    async def capture(self, newer_than):
        self.asked.append(newer_than)
        return [self.view or Image(b"frame %d" % len(self.asked), "camera front", 64, 48)]


class DeploymentContext:
    def __init__(self):
        self.counter, self.ended = itertools.count(), 0

    async def system_text(self):
        return f"You are Ada {next(self.counter)}."

    async def recall(self, text, calls):
        return f"memory of {text}"

    async def situation(self, calls):
        return f"room {next(self.counter)}"

    async def end_session(self, calls):
        self.ended += 1

    def cameras(self, calls, scale):
        return None


def pictures(request):
    return [image.data for message in request.messages for image in getattr(message, "images", ())]


def moves(count):
    return [call("move", metres=n) for n in range(count)]


def wordy(b):
    b.robot.results["move"] = CallResult(CallState.SUCCEEDED, "went " * 100)


async def test_the_start_of_the_prompt_never_changes(tmp_path):
    async with bench(
        tmp_path, *moves(5), cameras=CameraSource(), deployment=DeploymentContext()
    ) as b:
        await b.submit("go")
        for earlier, later in itertools.pairwise(b.model.requests):
            assert (earlier.system, earlier.tools) == (later.system, later.tools)
            assert later.messages[: len(earlier.messages)] == earlier.messages
        names = [tool.name for tool in later.tools]
        assert names == sorted(names)
        assert "Ada" in later.system and "memory of go" in later.messages[1].text
        assert "room" in later.messages[-2].text


async def test_each_request_has_a_frame_newer_than_the_last_motion(tmp_path):
    eyes, before = CameraSource(), time.monotonic()
    async with bench(tmp_path, call("battery"), call("move"), cameras=eyes) as b:
        await b.submit()
        assert [pictures(r)[-1] for r in b.model.requests] == [b"frame 1", b"frame 2", b"frame 3"]
        assert eyes.asked[0] == eyes.asked[1] < before < eyes.asked[2]
        assert len(b.bodies(events.ImageShown)) == 3


async def test_the_model_is_told_when_there_is_no_picture(tmp_path):
    async with bench(tmp_path, cameras=CameraSource(NoImage("front", "no publisher"))) as b:
        await b.submit()
        assert "no picture from camera front: no publisher" in b.model.requests[0].messages[-1].text


async def test_old_pictures_are_pruned_in_bulk_but_not_the_tasks_attachment(tmp_path):
    url = "data:image/png;base64," + base64.b64encode(b"wanted").decode()
    async with bench(tmp_path, *moves(7), cameras=CameraSource(), turn={"max_images": 4}) as b:
        await b.submit(attachments=[{"name": "cup", "dataUrl": url}])
        assert [len(pictures(r)) for r in b.model.requests] == [2, 3, 4, 2, 3, 4, 2, 3]
        assert pictures(b.model.requests[-1]) == [b"wanted", b"frame 7", b"frame 8"]
        assert tuple(b.history()[:-1]) == b.model.requests[-1].messages


@pytest.mark.parametrize(("mode", "shown"), [("attach", [b"snap"]), ("ask", []), ("off", [])])
async def test_a_picture_in_a_result_is_in_the_very_next_request(tmp_path, mode, shown):
    async with bench(tmp_path, [call("scan"), call("battery")], images=mode) as b:
        images = (Image(b"snap"), Image(b"broken"))
        b.robot.results["scan"] = CallResult(CallState.SUCCEEDED, images=images)
        result = await b.submit()
        assert pictures(b.model.requests[1]) == shown
        assert "cannot be read: not a picture" in result.calls[0].detail
        assert ("look" in [tool.name for tool in b.model.requests[0].tools]) is (mode == "ask")


async def test_look_is_a_separate_request_that_may_go_to_another_model(tmp_path):
    viewer = ScriptedModel()
    viewer.aside.append("Red.")
    reply = call("look", question="What colour?")
    async with bench(tmp_path, reply, images="ask", cameras=CameraSource(), look_model=viewer) as b:
        await b.submit()
        (looked,) = viewer.requests
        assert (looked.messages[0].text, pictures(looked)) == ("What colour?", [b"frame 1"])
        assert b.model.requests[1].messages[-1].content == "succeeded: Red."
        assert pictures(b.model.requests[1]) == []


@pytest.mark.parametrize("summary", ["All went well.", " ", ModelError("down", Fault.PERMANENT)])
async def test_compaction_keeps_the_task_and_the_real_outcomes(tmp_path, summary):
    model = ScriptedModel(call("pick"), *moves(14), window=3500)
    model.aside.append(summary)
    async with bench(tmp_path, model=model) as b:
        wordy(b)
        b.robot.results["pick"] = CallResult(CallState.FAILED, "jammed")
        await b.submit("fetch the cup")
        purposes = [request.purpose for request in model.requests]
        after = model.requests[purposes.index(Purpose.SUMMARISE) + 1].messages
        assert [m.origin for m in after[:3]] == [Origin.SUMMARY, Origin.LEDGER, Origin.USER]
        assert after[2].text == "fetch the cup"
        assert "pick {}: failed: jammed" in after[1].text
        assert ("All went well." in after[0].text) is (summary == "All went well.")
        assert any("compacted" in notice.text for notice in b.bodies(events.Notice))
        assert tuple(b.history()[:-1]) == model.requests[-1].messages
        assert 0 < b.pilot.status().front.context_tokens < 3500


async def test_the_servers_count_corrects_the_estimate(tmp_path):
    for counted, compacts in ((0, False), (7900, True)):
        model = ScriptedModel(*moves(12), window=8000)
        model.usage = Usage(prompt_tokens=counted)
        async with bench(tmp_path / str(counted), model=model) as b:
            wordy(b)
            await b.submit()
            assert bool(b.told(Origin.SUMMARY)) is compacts


@pytest.mark.parametrize(("overflows", "error"), [(1, ErrorCode.NONE), (3, ErrorCode.MODEL_FAILED)])
async def test_an_overflow_compacts_and_retries_at_most_twice(tmp_path, overflows, error):
    async with bench(tmp_path, *moves(4), *[OVERFLOW] * overflows) as b:
        assert (await b.submit()).error is error
        assert [r.purpose for r in b.model.requests[-2:]] == [Purpose.SUMMARISE, Purpose.PLAN]


async def test_an_overflow_with_nothing_to_drop_is_not_sent_again(tmp_path):
    async with bench(tmp_path, OVERFLOW) as b:
        assert (await b.submit()).error is ErrorCode.MODEL_FAILED
        assert len(b.model.requests) == 1


async def test_compact_and_session_end_do_nothing_else(tmp_path):
    briefing = DeploymentContext()
    async with bench(tmp_path, *moves(3), deployment=briefing) as b:
        await b.submit()
        b.model.requests.clear()
        assert (await b.submit("move on", compact=True)).succeeded
        assert (await b.submit("", robonix_session_end=True)).succeeded
        assert [request.purpose for request in b.model.requests] == [Purpose.SUMMARISE]
        assert (briefing.ended, len(b.told(Origin.SUMMARY))) == (1, 1)


async def test_a_session_that_left_memory_comes_back_whole(tmp_path):
    async with bench(
        tmp_path, call("move"), cameras=CameraSource(), limits=LimitSettings(sessions=1)
    ) as b:
        await b.submit("first")
        before = b.model.requests[-1].messages
        await b.submit(session="other")
        await b.submit("second")
        after = b.model.requests[-1].messages
        assert after[: len(before)] == before and after[0] is not before[0]


async def test_passing_faults_are_retried_with_a_fresh_frame_and_never_count_as_done(tmp_path):
    replies = [[call("move"), ModelError("502", Fault.TRANSIENT)], [], ["  "], []]
    async with bench(tmp_path, *replies, cameras=CameraSource()) as b:
        result = await b.submit()
        assert (result.error, b.robot.sent) == (ErrorCode.MODEL_FAILED, [])
        assert "empty reply" in result.message
        assert pictures(b.model.requests[-1])[-1] == b"frame 4"


async def test_a_retry_shows_in_the_status_and_can_be_aborted(tmp_path):
    async with bench(tmp_path, ModelError("429", Fault.TRANSIENT, retry_after_s=50)) as b:
        b.submit()
        assert "again in 50 s" in (await b.waits_for(Wait.RETRY)).message
        assert (await asyncio.wait_for(b.pilot.abort(), 30)).confirmed


@pytest.mark.parametrize(
    "error",
    [ModelError("no such model", Fault.PERMANENT), ModelError("429", Fault.TRANSIENT, 3600)],
)
async def test_a_lasting_fault_is_not_retried_but_may_fall_back(tmp_path, error):
    async with bench(tmp_path, error) as b:
        assert ((await b.submit()).message, len(b.model.requests)) == (str(error), 1)
    async with bench(tmp_path, error, fallback_model=ScriptedModel("From the other.")) as b:
        assert (await b.submit()).final_text == "From the other."


@pytest.mark.parametrize("mode", ["ask", "off"])
async def test_stored_pictures_do_not_reach_a_planner_that_no_longer_sees(tmp_path, mode):
    async with bench(tmp_path, cameras=CameraSource()) as b:
        await b.submit()
    async with bench(tmp_path, images=mode) as b:
        await b.submit()
        assert pictures(b.model.requests[0]) == []


async def test_what_a_server_refuses_does_not_spoil_the_session_for_ever(tmp_path):
    url = "data:image/png;base64," + base64.b64encode(b"cup").decode()
    async with bench(tmp_path, ModelError("refused", Fault.PERMANENT)) as b:
        await b.submit("rude", attachments=[{"dataUrl": url}])
        await b.submit()
        assert pictures(b.model.requests[-1]) == []
        await b.submit("", forget=True)
        await b.submit("polite")
        assert [m.text for m in b.history()] == ["polite", "Done."]


async def test_a_result_is_neither_pruned_nor_compacted_before_it_is_read(tmp_path):
    model = ScriptedModel(*[call("scan", metres=n) for n in range(8)], window=3000)
    async with bench(tmp_path, model=model, cameras=CameraSource(), turn={"max_images": 3}) as b:
        b.robot.results["scan"] = CallResult(CallState.SUCCEEDED, "x" * 3000, (Image(b"snap"),))
        await b.submit()
        assert b.told(Origin.SUMMARY)
        for request in [r for r in model.requests if r.purpose is Purpose.PLAN][1:]:
            assert pictures(request)[-2] == b"snap"
            assert any(message.text == "x" * 3000 for message in request.messages)


async def test_the_situation_is_told_again_after_compaction(tmp_path):
    class Still(DeploymentContext):
        async def situation(self, calls):
            return "in the hall"

    async with bench(tmp_path, *moves(4), OVERFLOW, deployment=Still()) as b:
        await b.submit()
        assert "in the hall" in b.told(Origin.NOTE)[-1].text


async def test_look_gets_a_results_picture_only_until_the_robot_moves(tmp_path):
    look = call("look", question="?")
    async with bench(
        tmp_path, call("scan"), look, [call("move"), look], images="ask", cameras=CameraSource()
    ) as b:
        b.robot.results["scan"] = CallResult(CallState.SUCCEEDED, images=(Image(b"snap"),))
        await b.submit()
        looks = [pictures(r) for r in b.model.requests if r.purpose is Purpose.LOOK]
        assert looks == [[b"snap", b"frame 1"], [b"frame 2"]]


async def test_a_task_that_waited_through_a_restart_is_not_compacted_away(tmp_path):
    async with bench(tmp_path, *moves(4), call("ask_user", question="?")) as b:
        b.submit("fetch the cup")
        await b.waits_for(Wait.ANSWER)
    async with bench(tmp_path, OVERFLOW) as b:
        await b.submit("yes")
        assert b.told(Origin.SUMMARY) and b.told(Origin.USER)[0].text == "fetch the cup"
