"""Clicks and keys on the real widgets, against a real pilot and robot. The model is scripted."""

import signal

import pytest

pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("robonix_pilot.ui.panel.qt")

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from robonix_pilot.model.scripted import Call, Fail, Say
from robonix_pilot.msg import Status
from robonix_pilot.ui.panel import commands
from robonix_pilot.ui.panel.qt import Qt, QtGui, QtWidgets
from support.executor import Peer
from support.panel import Desk, click, click_row, enter, press_escape, wait
from support.scripted import Gate
from support.stack import Stack

MARKUP = '<b>bold</b> <img src="none.png"> &amp;'


@pytest.fixture(scope="module")
def shared_desk(shared_stack):
    with Desk(f"{shared_stack.namespace}/pilot") as desk:
        yield desk


@pytest.fixture
def desk(stack, shared_desk):
    wait(shared_desk.panel.send.isEnabled)
    return shared_desk


@pytest.fixture
def panel(desk):
    return desk.panel


def test_a_typed_task_streams_its_reply_and_shows_plan_picture_and_context(stack, desk, panel):
    gate = Gate()
    stack.play(Say("Let me ", gate, "check.", Call("get_battery")), "It is full.")
    desk.give("how is the battery")
    wait(lambda: panel.body.reply.toPlainText() == "Let me")
    assert (panel.banner.label.words, panel.entry.text()) == ("Working", "")
    gate.open()
    desk.state("Answered")
    assert panel.body.reply.toPlainText() == "It is full."
    assert desk.steps() == [("get_battery", "Done")]
    assert panel.body.plan.rows[0].detail.startswith("battery_percent: ")
    assert 0 < panel.meter.share < 1
    seen = stack.probe.wait(lambda: stack.probe.views)[-1]
    picture = wait(lambda: panel.body.pictures.canvas.picture)
    assert (picture.width(), picture.height()) == (seen.width, seen.height)
    assert picture.pixelColor(0, 0).getRgb()[:3] == tuple(reversed(seen.data[:3]))


@pytest.mark.parametrize("how", ["button", "key"])
def test_stop_halts_the_robot_and_shows_the_confirmation(stack, desk, panel, how):
    stack.drive(session_id=how)
    wait(lambda: desk.steps() == [("navigate", "Running")])
    click(panel.stop) if how == "button" else press_escape(panel.entry)
    desk.notice("Stop confirmed")
    assert stack.motions() == [("navigate", "started"), ("navigate", "cancelled")]
    desk.state("Stopped")
    assert desk.steps() == [("navigate", "Cancelled")]

    stack.probe.run(f"somebody else's task, after the {how}")
    wait(panel.notice.isHidden)


def test_a_panel_opened_in_mid_task_is_right_and_its_times_run(stack):
    stack.drive()
    with Desk(ros_args=["--ros-args", "-r", f"__ns:={stack.namespace}"]) as late:
        late.state("Working")
        body = late.panel.body
        assert late.panel.picker.currentText() == f"{stack.namespace}/pilot"
        assert body.task.toPlainText() == "go to the bedroom"
        assert late.panel.banner.line == "navigate  room: bedroom"
        wait(lambda: body.reply.toPlainText() == "On my way." and body.pictures.canvas.picture)
        first = body.plan.rows[0].time
        wait(lambda: body.plan.rows[0].time != first)


def test_the_only_pilot_is_taken_without_being_named(stack):
    with Desk() as desk:
        found = wait(lambda: desk.panel.pilot or desk.panel.picker.count() > 1)
        # Another test's pilot may be running too, and then the choice is the operator's.
        assert found == f"{stack.namespace}/pilot" or desk.panel.pilot == ""


def test_approve_runs_the_call_whose_arguments_were_shown(stack, desk, panel):
    stack.world.reset({"robot_at": "kitchen"})
    stack.play(Call("pick", {"object": "red cup"}))
    place = panel.stop.geometry()
    desk.give("take the cup")
    wait(panel.approval.isVisible)
    assert not panel.approval.approve.isEnabled()  # not before it could be read
    assert panel.approval.arguments.toPlainText() == '{"object": "red cup"}'
    assert stack.motions() == []
    assert panel.stop.geometry() == place
    click(panel.approval.approve)
    desk.state("Done")
    assert stack.world.read()["holding"] == "red cup"
    assert panel.approval.isHidden()


def test_refuse_tells_the_model_why(stack, desk, panel):
    stack.play(Call("pick", {"object": "red cup"}))
    desk.give("take the hot cup")
    wait(panel.approval.isVisible)
    enter(panel.approval.reason, "it is too hot")
    click(panel.approval.refuse)
    assert not panel.approval.refuse.isEnabled()  # a double click decides once
    wait(lambda: desk.steps() == [("pick", "Refused")] and len(stack.model.requests) == 2)
    assert "it is too hot" in stack.model.requests[-1].results[-1]
    assert stack.motions() == []


def test_a_question_is_answered_in_the_session_that_asked(stack, desk, panel):
    stack.play(Call("ask_user", {"question": f"Which? {MARKUP}"}))
    task_id = stack.probe.send("fetch it", session_id="elsewhere")
    wait(panel.question.isVisible)
    assert panel.question.title.toPlainText() == f"Which? {MARKUP}"
    enter(panel.question.answer, "the red one")
    wait(panel.question.isHidden)
    assert stack.probe.result(task_id).calls[0].detail == "the red one"


def test_completed_with_a_failed_call_is_no_success(stack, desk, panel):
    stack.play(Call("place"), "All done!")
    desk.give("put it down")
    desk.state("Not achieved")
    assert stack.probe.status(state=Status.COMPLETED, text="put it down").error_code
    assert "place failed" in panel.body.cause.text()
    assert panel.body.recent.rows[0].label == panel.banner.label


def test_a_recent_task_can_be_looked_at_again(stack, desk, panel):
    stack.play(Call("get_status"), "At the dock.", "Hello.")
    for text in ("where are you", "say hello"):
        desk.give(text)
        desk.state("Answered")
    click_row(panel.body.recent, 1)
    assert panel.body.reply.toPlainText() == "At the dock."
    assert desk.steps() == [("get_status", "Done")]
    click(panel.body.back)
    assert panel.body.reply.toPlainText() == "Hello."


def test_markup_stays_text_and_long_words_do_not_widen_the_panel(stack, desk, panel):
    narrowest = panel.minimumSizeHint().width()
    stack.play(Call("get_status", {MARKUP: "w" * 300}), f"{MARKUP} \x1b[2J\u202e{'w' * 3000}")
    desk.give(MARKUP)
    wait(lambda: panel.body.reply.toPlainText().startswith(f"{MARKUP} \ufffd[2J\ufffdw"))
    for item in (panel.body.plan.item(0), panel.body.recent.item(0)):
        rendered = QtGui.QTextDocument()
        rendered.setHtml(item.toolTip())
        assert MARKUP in rendered.toPlainText()
    assert {label.textFormat() for label in panel.findChildren(QtWidgets.QLabel)} == {
        Qt.TextFormat.PlainText
    }
    line = panel.fontMetrics().height()  # the panel's own words differ by a pixel between states
    assert panel.minimumSizeHint().width() < narrowest + line < 25 * line


def test_a_refused_task_says_why_and_keeps_its_text(stack, desk, panel):
    assert stack.probe.transition("deactivate")
    try:
        desk.state("Inactive")
        enter(panel.entry, "go to the office")
        desk.notice("Your task was not taken: the pilot is not active")
        assert panel.entry.text() == "go to the office"
    finally:
        panel.entry.clear()
        assert stack.probe.transition("activate")


def test_an_unconfirmed_stop_a_second_pilot_and_its_death(tmp_path, stack):
    first = f"{stack.namespace}/pilot"
    with Stack(tmp_path, "--turn-stop-timeout-s", "0.3", speed=0.1) as other, Desk(first) as desk:
        panel, second = desk.panel, f"{other.namespace}/pilot"
        wait(lambda: panel.picker.findText(second) >= 0)
        assert panel.picker.currentText() == first
        desk.pick(second)
        other.drive()
        desk.state("Working")

        other.sim.signal_group(signal.SIGSTOP)
        try:
            click(panel.stop)
            desk.state("Stop unconfirmed")
            assert "navigate room: bedroom" in panel.unconfirmed.calls.toPlainText()
            click(panel.unconfirmed.clear)
            desk.notice("Cleared")
            desk.state("Stopped")
            assert panel.unconfirmed.isHidden()
        finally:
            other.sim.signal_group(signal.SIGCONT)

        other.wait_for_world(moving=False)
        other.world.reset()
        other.drive()
        wait(lambda: desk.steps() == [("navigate", "Running")])
        other.pilot.signal_group(signal.SIGKILL)
        click(panel.stop)
        desk.state("No link")
        desk.notice("Stop not answered")
        assert desk.steps() == [("navigate", "Was running")]
        assert panel.pilot == second and not panel.send.isEnabled()

        other.pilot.wait()
        other.start_pilot()
        wait(panel.send.isEnabled)
        desk.give("are you back")
        desk.state("Answered")


def test_a_failing_model_shows_its_cause_and_its_diagnostic(stack, desk, panel):
    stack.play(Fail(401, "bad key"))
    desk.give("try the model")
    desk.state("Failed")
    assert "401" in panel.body.cause.text()
    wait(lambda: panel.diagnostics.text().startswith("model: "))
    desk.give("try again")
    wait(panel.diagnostics.isHidden)


def test_one_key_stops_the_robots_of_two_panels_in_one_window(stack):
    with Desk(f"{stack.namespace}/pilot") as one, Desk("/nobody/pilot") as two:
        one.panel.layout().addWidget(two.panel)
        wait(two.panel.isVisible)
        stack.drive()
        one.state("Working")
        press_escape(one.panel.entry)
        one.notice("Stop confirmed")
        two.notice("cannot be reached")
        assert two.panel.banner.label.words == "Not connected"


def test_it_says_so_when_its_ros_is_shut_down_as_by_a_signal_to_rqt(stack):
    with Desk(f"{stack.namespace}/pilot") as desk:
        wait(desk.panel.send.isEnabled)
        desk.link._context.shutdown()
        desk.state("ROS was shut down")
        assert not desk.panel.stop.aimed and not desk.panel.send.isEnabled()
        click(desk.panel.stop)
        desk.notice("ROS was shut down. If the robot moves")


def test_a_stop_that_reached_no_pilot_says_so_even_once_one_is_found(stack, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("ROS_DOMAIN_ID", "101")  # no test has a pilot there
        desk = Desk()
    with desk:
        press_escape(desk.panel.entry)
        desk.notice("Stop unconfirmed")
        desk.panel.choose(f"{stack.namespace}/pilot")
        assert "no pilot is chosen" in desk.panel.notice.text()


def test_a_stop_is_shown_and_repeated_until_it_is_answered(monkeypatch):
    monkeypatch.setattr(commands, "REACH_S", 0)
    monkeypatch.setattr(commands, "REPEAT_STOP_S", 0.1)
    lost = []

    async def answer_the_second(_request, response):
        if not lost:
            lost.append(Future())
            await lost[0]
        response.success, response.message = False, "another program drives the base"
        return response

    def serve():
        group = ReentrantCallbackGroup()
        late.node.create_service(Trigger, "pilot/stop", answer_the_second, callback_group=group)

    with Peer() as late, Desk("/nobody/pilot") as desk:
        card, pilot = desk.panel.open_stops, f"{late.namespace}/pilot"
        press_escape(desk.panel.entry)
        desk.notice("cannot be reached")
        desk.panel.choose(pilot)
        assert card.isVisible() and card.subject == "/nobody/pilot"
        click(card.withdraw)
        assert card.isHidden()

        press_escape(desk.panel.entry)
        wait(lambda: card.subject == pilot)
        late.on_spin_thread(serve)
        desk.notice("another program drives the base")
        assert card.isHidden()
        lost[0].set_result(None)
