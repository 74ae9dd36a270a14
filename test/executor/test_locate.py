import json
import math
import sys

import pytest

pytest.importorskip("robonix_pilot.msg")

from robonix_pilot.core.calls import CallState
from robonix_pilot.ros.node.cameras import Cameras
from robonix_pilot.settings.camera import CameraSettings
from support.depth_camera import BALL, HEIGHT, WIDTH, DepthCamera
from support.executor import Executor, until

AT_THE_BALL = {"what": "ball", "u": DepthCamera.U, "v": DepthCamera.V}
SCRIPTED_DETECTOR = f"""#!{sys.executable}
import json, sys
for line in sys.stdin:
    u, v, words = {DepthCamera.U}, {DepthCamera.V}, json.loads(line)["words"]
    if "crash" in words:
        sys.exit(1)
    box = ["ball", 0.7, u - 0.04, v - 0.05, u + 0.04, v + 0.05]
    print(json.dumps({{"boxes": [box] if "ball" in words else []}}), flush=True)
"""
CAPABILITIES = """
capabilities:
  - name: mm
    description: x
    locate: &camera {image: image, camera_info: camera_info, depth: mm, detector: {python: PYTHON}}
  - {name: metres, description: x, locate: {<<: *camera, depth: metres}}
  - {name: png, description: x, locate: {<<: *camera, depth: png}}
  - {name: own_info, description: x, locate: {<<: *camera, depth_info: camera_info}}
  - {name: named, description: x, locate: {<<: *camera, optical_frame: optical}}
  - {name: flat, description: x, locate: {image: image, camera_info: camera_info}}
  - {name: recall, description: x, recall: {}}
  - name: approach
    description: x
    approach: {drive: go, map: map, tf: {frame: map, child: base_link}}
  - {name: reach, description: x, reach: {move: go, frame: camera_link, above_m: 0.1}}
  - {name: reach_map, description: x, reach: {move: go, frame: map}}
  - {name: reach_late, description: x, reach: {move: go, frame: map, max_age_s: 0.001}}
  - name: go
    description: x
    arguments: {x: &any {type: number}, y: *any, z: *any, yaw_deg: *any}
    publish: {name: go, type: std_msgs/msg/Empty, message: {}}
  - {name: where, description: x, tf: {frame: map, child: base_link}}
  - {name: remember, description: x, remember: {tf: {frame: map, child: base_link}}}
  - {name: list, description: x, places: list}
  - {name: rename, description: x, places: rename}
  - {name: forget, description: x, places: forget}
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locate")
    (folder / "detector").write_text(SCRIPTED_DETECTOR)
    (folder / "detector").chmod(0o700)
    text = CAPABILITIES.replace("PYTHON", str(folder / "detector"))
    with DepthCamera() as camera, Executor(folder, text, namespace=camera.namespace) as executor:
        yield camera, executor


@pytest.fixture
def camera(running):
    running[0].on_spin_thread(running[0].reset)
    return running[0]


@pytest.fixture
def executor(running, camera):
    return running[1]


def answer(executor, name, /, **arguments):
    result = executor.call(name, **arguments)
    assert result.outcome is CallState.SUCCEEDED, result.text
    return json.loads(result.text)


@pytest.mark.parametrize("name", ["mm", "metres", "png", "own_info"])
def test_a_pixel_becomes_a_point_through_each_kind_of_depth(executor, name):
    found = answer(executor, name, **AT_THE_BALL)
    assert [found[axis] for axis in "xyz"] == pytest.approx(BALL, abs=0.01)


@pytest.mark.parametrize(
    ("name", "frame"), [("mm", "camera_link"), ("own_info", "camera_link"), ("named", "not_in_tf")]
)
def test_pictures_may_be_stamped_in_another_frame_than_the_optical(executor, camera, name, frame):
    camera.frame = frame
    for _ in range(2):  # the first picture may have been on its way
        found = answer(executor, name, **AT_THE_BALL)
        assert [found[axis] for axis in "xyz"] == pytest.approx(BALL, abs=0.01)
    camera.frame = "optical"
    answer(executor, name, **AT_THE_BALL)


def test_words_go_to_the_detector_which_may_crash(executor):
    assert "its process ended" in executor.call("mm", what="crash").text
    found = answer(executor, "mm", what="ball")
    assert [found[key] for key in ("x", "y", "score")] == pytest.approx([*BALL[:2], 0.7], abs=0.01)
    assert executor.call("mm", what="cat").text == "no cat is in view"


def test_without_depth_there_is_a_bearing_and_perhaps_the_floor(executor):
    found = answer(executor, "flat", what="spot", u=DepthCamera.U, v=DepthCamera.V)
    assert (found["x"], found["y"], found["z"]) == pytest.approx((5, 3, 0), abs=0.01)
    above = answer(executor, "flat", what="lamp", u=DepthCamera.U, v=0.2)
    assert "x" not in above and above["bearing_deg"] == 14


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"depth_m": math.nan}, "hole"),
        ({"depth_m": 0.0}, "hole"),
        ({"age_s": 9}, "stale"),
        ({"has_tf": False}, "TF has no"),
    ],
)
def test_what_is_not_known_is_a_named_failure(executor, camera, fault, cause):
    vars(camera).update(fault)
    result = until(
        lambda: (r := executor.call("metres", **AT_THE_BALL)).outcome is CallState.FAILED and r
    )
    assert cause in result.text


def test_a_sighting_outlasts_a_restart_and_is_marked_when_gone(executor, camera):
    for _ in range(2):
        answer(executor, "mm", **AT_THE_BALL | {"what": "Red bag"})
    executor.crash()
    executor.launch()
    (seen,) = answer(executor, "recall", what="bag")["sightings"]
    assert (seen["x"], seen["gone"], seen["minutes_ago"]) == (3, False, 0)
    assert "Red bag" in answer(executor, "recall", what="blue bag")["other_things_seen"]
    goal = answer(executor, "approach", what="my red bag")["arguments"]
    assert (goal["x"], goal["y"], goal["yaw_deg"]) == pytest.approx((2.22, 2.31, 14), abs=0.02)

    above = answer(executor, "reach_map", what="bag")["arguments"]
    assert list(above.values()) == pytest.approx((3, 2.5, 0.7), abs=0.02)
    x, y, z = answer(executor, "reach", what="bag")["arguments"].values()  # that frame swings
    assert (math.hypot(x, y), z) == pytest.approx((math.hypot(2, 0.5), -0.4), abs=0.02)
    assert "locate it again" in executor.call("reach_late", what="bag").text

    camera.depth_m = 6.0
    until(
        lambda: (
            executor.call("mm", what="red bag")
            and answer(executor, "recall", what="bag")["sightings"][0]["gone"]
        )
    )
    assert "is gone" in executor.call("approach", what="bag").text
    assert "is gone" in executor.call("reach", what="bag").text


def test_places_are_listed_renamed_and_forgotten(executor):
    executor.call("remember", name="Desk")
    assert (
        "replaces the old 'Desk', which was at x 1, y 2"
        in executor.call("remember", name="desk").text
    )
    assert answer(executor, "where")["nearest_place"] == "Desk"
    assert executor.call("rename", name="desk", new_name="桌子").outcome is CallState.SUCCEEDED
    assert list(answer(executor, "list")) == ["桌子"]
    assert "no place named 'desk'" in executor.call("forget", name="desk").text
    assert "x 1, y 2" in executor.call("forget", name="桌子").text
    assert answer(executor, "list") == {}


async def test_a_picture_is_labelled_with_its_viewpoint(camera):
    cameras = Cameras(camera.node, CameraSettings(topics=("image",), wait_s=20))
    try:
        label = ""
        while "taken" not in label:
            label = getattr((await cameras.capture(0))[0], "label", "")
    finally:
        cameras.close()
    assert label.endswith("at x 1.00, y 2.00 in map, facing 0 degrees, field of view 77 degrees")


def test_the_robots_own_detector_is_heard_in_passing(camera, tmp_path):
    messages = pytest.importorskip("vision_msgs.msg")
    found = messages.Detection2D(results=[messages.ObjectHypothesisWithPose()])
    found.results[0].hypothesis.class_id, found.results[0].hypothesis.score = "1", 0.8
    at, found.bbox.size_x, found.bbox.size_y = found.bbox.center.position, 12.0, 12.0
    at.x, at.y = camera.U * WIDTH, camera.V * HEIGHT
    camera.on_spin_thread(lambda: camera.detect(messages.Detection2DArray(detections=[found])))
    topic = {"name": "detections", "type": "vision_msgs/msg/Detection2DArray"}
    locate = {"image": "image", "camera_info": "camera_info", "depth": "mm", "detections": topic}
    locate |= {"classes": ["cat", "sports ball"], "keep_looking": {"every_s": 0.1}}
    entries = [
        {"name": key, "description": "x", key: value}
        for key, value in {"locate": locate, "recall": {}}.items()
    ]
    with Executor(
        tmp_path, json.dumps({"capabilities": entries}), namespace=camera.namespace
    ) as own:
        (seen,) = until(lambda: answer(own, "recall", what="ball")["sightings"])
        assert [seen[axis] for axis in "xyz"] == pytest.approx(BALL, abs=0.01)
        assert answer(own, "locate", what="ball")["what"] == "sports ball"
