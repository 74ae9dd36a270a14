import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.images import Image
from robonix_pilot.robonix.constants import NodeState
from robonix_pilot.robonix.outbound.jobs import run_id_in
from robonix_pilot.robonix.plans import batch_plan
from robonix_pilot.robonix.results import ended_state, node_state, read_output, read_state
from robonix_pilot.rpc.schema import Generation, schema
from robonix_pilot.vision.scaler import from_file, to_bgr8
from support.wire import batch_of

PLAN = batch_plan(Generation.B, batch_of("robonix/skill/wave"))
texts = st.text('a "\\\n{}é停')
images = st.builds(Image, st.binary(min_size=1), texts, st.integers(0, 9), st.integers(0, 9))
results = st.builds(
    CallResult,
    st.sampled_from([state for state in CallState if state.final]),
    texts | st.just('{"accepted": false}'),
    st.lists(images, max_size=3).map(tuple),
    st.booleans(),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(results)
def test_a_result_crosses_the_wire_whole_and_robonix_reads_no_false_success(result):
    state = schema().RtdlNodeState.FromString(ended_state(PLAN, 0, result).SerializeToString())
    assert read_state(state) == result
    succeeded = result.outcome is CallState.SUCCEEDED
    assert (state.state == NodeState.SUCCEEDED) == state.leaf_result.success == succeeded
    if result.images:
        assert read_output(state.leaf_result.output).images[0].data == result.images[0].data


@pytest.mark.parametrize("state", [NodeState.PENDING, NodeState.RUNNING, NodeState.PAUSED, 7])
def test_states_that_are_no_ending(state):
    assert read_state(node_state(PLAN, 0, state, "half \ud800 way")) is None


def test_raw_pixels_become_a_file_that_decoders_know():
    image = {
        "width": 2,
        "height": 1,
        "encoding": "bgr8",
        "data": base64.b64encode(b"123456").decode(),
    }
    assert read_output(json.dumps({"image": image})).images == (Image(b"P6\n2 1\n255\n321654"),)


@pytest.mark.parametrize(
    ("encoding", "pixel", "bgr"),
    [
        ("rgb8", b"\xff\0\0", (0, 0, 255)),
        ("bgr8", b"\xff\0\0", (255, 0, 0)),
        ("mono8", b"\n", (10,) * 3),
    ],
)
def test_a_providers_raw_pixels_reach_the_model(encoding, pixel, bgr):
    pytest.importorskip("cv2")
    data = base64.b64encode(pixel * 16 * 8).decode()
    reply = {"width": 16, "height": 8, "encoding": encoding, "data": data}
    (image,) = read_output(json.dumps(reply)).images
    width, height, pixels = to_bgr8(from_file(image.data, ""))
    assert (width, height) == (16, 8)
    assert tuple(pixels[:3]) == pytest.approx(bgr, abs=3)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "[1]",
        '{"a":' * 100_000,
        '{"image_base64": 5}',
        '{"image_base64": "é"}',
        '{"width": 0, "height": 0, "encoding": "error", "data": "YWJj"}',
    ],
    ids=lambda output: output[:30],
)
def test_other_output_is_passed_on_as_it_is(output):
    assert read_output(output) == CallResult(CallState.SUCCEEDED, output)


def test_an_early_providers_goal_id_is_found():
    assert run_id_in(json.dumps({"goal_id": "", "status_message": '{"goal_id": "g"}'})) == "g"


def test_a_timeout_is_no_proof_of_an_end():
    assert read_state(node_state(PLAN, 0, NodeState.TIMEOUT)).outcome is CallState.UNKNOWN
