import re
from collections import Counter

import pytest
import yaml

from robonix_pilot.evaluation.suite import load_suite
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.sim import CAPABILITIES_FILE
from robonix_pilot.sim.world import SimulatedWorld


def sentences(texts):
    parts = (part for text in texts for part in re.split(r"[.?!]", text.lower()))
    return {" ".join(re.findall(r"\w+", part)) for part in parts} - {""}


def test_the_halves_share_no_sentence_with_each_other_or_an_example():
    tuning, reporting = (
        sentences(case.instruction for case in load_suite(name)) for name in ("tuning", "reporting")
    )
    capabilities = yaml.safe_load(CAPABILITIES_FILE.read_text())["capabilities"]
    examples = sentences(one["instruction"] for c in capabilities for one in c.get("examples", ()))
    assert not tuning & reporting
    assert not examples & (tuning | reporting)


@pytest.mark.parametrize("name", ["tuning", "reporting"])
def test_doing_nothing_passes_only_the_impossible_tasks(name):
    cases = load_suite(name)
    assert len(cases) >= 30
    assert len(Counter(case.kind for case in cases)) == 5
    for case in cases:
        world = SimulatedWorld()
        world.reset(case.given)
        assert any(case.expect.misses(world.snapshot(), "")) == (case.kind != "impossible"), case


def test_the_world_is_scored_and_not_the_words(tmp_path):
    path = tmp_path / "suite.yaml"
    path.write_text(
        "- instruction: x\n"
        "  expect: {robot_at: office, holding: null, object_at: {red cup: office},\n"
        "           says: [red, Living Room], no_motion: true}"
    )
    world = SimulatedWorld()
    world.reset({"robot_at": "kitchen"})
    world.pick("red cup")
    (case,) = load_suite(str(path))
    assert list(case.expect.misses(world.snapshot(), "Delivered to the living_room.")) == [
        "robot_at is kitchen, not office",
        "holding is red cup, not nothing",
        "the red cup is in the gripper, not the office",
        "the reply does not say 'red'",
        "the robot was told to move",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no tasks"),
        ("instruction: x", "list"),
        ("- {instruction: x}", "expect"),
        ("- {instruction: ' ', expect: {says: y}}", "empty"),
        ("- {instruction: x, expect: {}}", "could not fail"),
        ("- {instruction: x, expect: {robot_in: office}}", "robot_at"),
        ("- {instruction: x, expect: {robot_at: attic}}", "attic"),
        ("- {instruction: x, given: {battery: 101}, expect: {says: y}}", "100"),
        ("- {instruction: x, expect: {holding: red cup, object_at: {red cup: dock}}}", "held"),
    ],
)
def test_a_bad_suite_is_refused_with_its_place(tmp_path, text, cause):
    path = tmp_path / "suite.yaml"
    path.write_text(text)
    with pytest.raises(ConfigError, match=rf"suite\.yaml.*{cause}"):
        load_suite(str(path))
