"""Rest is judged by when the messages were sent, and not only by when they arrived."""

import asyncio

import pytest

pytest.importorskip("robonix_pilot.msg")

from robonix_pilot.executor.motion.rest import STILL_FOR_S, Axis, RestSensor


class Sensor(RestSensor):
    def hear(self, position, sent):
        self._add(lambda: {"elbow": Axis(position, 0.0, max_speed=0.01)}, sent)

    def shows_rest(self):
        return self._rests(since=0)["elbow"].is_shown


async def test_a_message_that_was_held_up_does_not_show_rest_for_the_time_that_it_waited():
    sensor = Sensor("joint_states")
    sensor.hear(0.100, sent=50.00)
    await asyncio.sleep(1.1 * STILL_FOR_S)  # the delay of the next message
    sensor.hear(0.104, sent=50.02)  # at 0.2 rad/s
    assert not sensor.shows_rest()


async def test_two_messages_far_enough_apart_on_both_clocks_show_rest():
    sensor = Sensor("joint_states")
    sensor.hear(0.100, sent=50.0)
    await asyncio.sleep(1.1 * STILL_FOR_S)
    sensor.hear(0.104, sent=50.3)
    assert sensor.shows_rest()
