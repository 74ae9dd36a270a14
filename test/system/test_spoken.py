"""Synthesised speech and the real whisper-tiny move and stop the simulated robot."""

import pytest

pytest.importorskip("rclpy")

from robonix_pilot.model.scripted import Call, Say
from robonix_pilot.msg import Event
from support.model import speak, whisper_tiny
from support.stack import Stack


def test_a_spoken_task_and_a_spoken_stop(tmp_path):
    task, stop = speak("Go to the kitchen.", tmp_path), speak("Stop the robot.", tmp_path)
    speech = ("--speech-model", whisper_tiny(), "--speech-language", "en", "--speech-timeout-s", 60)
    with Stack(tmp_path, *speech, speed=0.05) as stack:  # slow, so that it cannot arrive first
        stack.play(Say("On my way.", Call("navigate", {"room": "kitchen"})))
        task_id = stack.probe.send("", audio_data=task)
        stack.wait_for_world(moving=True)
        asked = len(stack.model.requests)
        assert "Go to the kitchen." in stack.model.requests[0].instruction
        stack.probe.wait(lambda: [said.data for said in stack.probe.said] == ["On my way."])

        refused = stack.probe.run("", audio_data=b"OggS" + bytes(100))
        assert "Ogg" in refused.message and stack.world.read()["moving"]

        stack.probe.send("", audio_data=stop)
        stack.probe.event(Event.FINISHED, task_id=task_id)
        assert stack.motions() == [("navigate", "started"), ("navigate", "cancelled")]
        assert len(stack.model.requests) == asked, "a stop needs no model"
