import json
import logging
from dataclasses import replace

import pytest

from robonix_pilot.app.logs import Scrubber
from robonix_pilot.core.policy.rules import Limit, Policy, Rule
from robonix_pilot.core.turn.speech import sentences
from support.engine import Robot, bench, call, capability


@pytest.mark.parametrize(
    ("text", "count"),
    [("Nimm z. B. die Tasse.", 1), ("Ask Dr. Li. Then go.", 2), ("好。走吧。", 2)],
)
def test_an_abbreviation_ends_no_sentence(text, count):
    assert len(sentences(text)) == count


def test_a_task_forges_no_log_line():
    record = logging.makeLogRecord({"msg": "Task %s", "args": ("a\nINFO b\r\u202ec",)})
    Scrubber([]).filter(record)
    assert record.getMessage() == "Task a\\nINFO b  c"


async def test_arguments_that_arrive_as_text_are_decoded_and_still_limited(tmp_path):
    kinds = {"metres": "number", "slow": "boolean", "via": "array", "room": "string"}
    schema = {
        "type": "object",
        "properties": {name: {"type": kind} for name, kind in kinds.items()},
    }
    robot, policy = Robot(), Policy([Rule("move", limits={"metres": Limit(max=2)})])
    robot.offered = (replace(capability("move"), schema=schema),)
    meant = {"metres": 1.5, "slow": True, "via": ["hall"]}
    written = call("move", room="101", **{name: json.dumps(value) for name, value in meant.items()})
    async with bench(tmp_path, written, call("move", metres="9"), robot=robot, policy=policy) as b:
        first, second = (await b.submit()).calls
        assert first.call.arguments == meant | {"room": "101"} and "at most 2" in second.detail
