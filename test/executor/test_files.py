"""Capabilities and places files as people write them, and the command's refusals."""

import asyncio
import codecs
import math
import socket
import subprocess

import pytest

from robonix_pilot.executor.capabilities_file import load_capabilities
from robonix_pilot.executor.catalogue import declared_schema
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Place, Places
from robonix_pilot.settings.errors import ConfigError
from support.executor import command

PLACES = "places:\n  off: {x: 1, y: 1e-3, yaw_deg: '90'}\n  Küche:\n    x: '2.5'\n    y: -1\n"
TWIST = "publish: {name: v, type: geometry_msgs/Twist, duration_s: 1, message: %s}"
AIM = "publish: {name: p, type: geometry_msgs/PoseStamped, message: %s}"
READ = "read: {name: p, type: geometry_msgs/PoseArray, result: {a: %s}}"
TRIGGER = "service: {name: s, type: std_srvs/srv/Trigger}"


@pytest.mark.parametrize(
    "content",
    [
        PLACES.encode(),
        codecs.BOM_UTF8 + PLACES.replace("\n", "\r\n").encode(),
        PLACES.encode("utf-16"),
        PLACES.replace("ü", "u\u0308").encode(),
    ],
    ids=["clean", "windows", "utf-16", "decomposed"],
)
def test_places_read_the_same_however_they_were_saved(tmp_path, content):
    (tmp_path / "places.yaml").write_bytes(content)
    places = Places(tmp_path / "remembered.yaml")
    places.load(tmp_path / "places.yaml")
    assert list(places.all().values()) == [
        Place("Küche", 2.5, -1, 0, "map"),
        Place("off", 1, 0.001, math.pi / 2, "map"),
    ]


@pytest.mark.parametrize("place", ["{x: 1}", "{x: 1, y: 2, yaw: 3}", "{x: 1,5, y: 2}", "[1, 2]"])
def test_a_bad_place_names_its_line(tmp_path, place):
    (tmp_path / "places.yaml").write_text(f"places:\n  door: {place}\n")
    with pytest.raises(ConfigError, match=r"places\.yaml:2: "):
        Places(tmp_path / "remembered.yaml").load(tmp_path / "places.yaml")


@pytest.mark.parametrize("name", ["no", "1e3", "a: b", "厨房", "null", "#1"])
def test_any_name_can_be_remembered(tmp_path, name):
    place = Place(name, 1e-7, -2.0, 0.0, "map")
    Places(tmp_path / "remembered.yaml").remember(place)
    assert Places(tmp_path / "remembered.yaml").all() == {name: place}


@pytest.mark.parametrize("name", [" ", "<<", "a\0b", "x" * 61])
def test_what_is_no_name_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="name"):
        Places(tmp_path / "remembered.yaml").free_name(name)


NAVIGATE = "name: n, type: robonix_pilot/action/SimNavigate"
MISTAKES = [
    ("servce: {}", "did you mean 'service'"),
    ("read_only: true", "exactly one of"),
    (f"{TRIGGER}, start_early: true", "unknown key 'start_early'"),
    (f"{TRIGGER}, timeout_s: 0", "positive"),
    ("service: {name: s, type: std_srvs/srv/Triger}", "did you mean 'Trigger'"),
    ("service: {name: s, type: absent_msgs/srv/X}", "installed and sourced"),
    ("service: {name: s, type: std_msgs/msg/String}", "package/srv/Name"),
    ("service: {name: a b, type: std_srvs/srv/Trigger}", "not a valid ROS name"),
    ("service: {name: s, type: std_srvs/Trigger, result: {a: $mesage}}", "mean 'message'"),
    ("publish: {name: v, type: geometry_msgs/msg/Twist}", "needs duration_s"),
    ("publish: {name: v, type: geometry_msgs/Twist, duration_s: 1}", "could choose any speed"),
    ("publish: {name: v, type: geometry_msgs/TwistStamped, duration_s: 1}", "`message` fixed"),
    ("publish: {name: v, type: std_msgs/Float64, duration_s: 1}", "needs a stop_message"),
    (TWIST % "{}" + ", read_only: true", "cannot both be read_only and move"),
    (TWIST % "{linar: {x: 1}}", "did you mean 'linear'"),
    (TWIST % "{linear: {x: fast}}", "number"),
    (TWIST % "{linear: {x: $speed}}", "declares no 'speed'"),
    (TWIST % "{linear: {x: $a}}" + ", arguments: {a: {type: string}}", "of type string"),
    (TWIST % "{linear: {x: $a|radian}}" + ", arguments: {a: {type: number}}", "'radians'"),
    (TWIST % "{}" + ", arguments: {a: {type: number, max: 1}}", "unknown key 'max'"),
    (TWIST % "{}" + ", arguments: {a: {type: number, maximum: 1, default: 2}}", "default"),
    (f"{TRIGGER}, arguments: {{a: {{type: number}}}}", "has no field 'a'"),
    (f"{TRIGGER}, examples: [{{instruction: go, arguments: {{a: 1}}}}]", "do not fit"),
    ("remember: {name: p, type: std_msgs/String}", "PoseStamped"),
    ("reach: {move: a, frame: map}", "takes x, y and z; 'a' is none"),
    (f"action: {{{NAVIGATE}, grip: {{joint: j, open: 1, closed: 0}}}}", "GripperCommand"),
    (f"action: {{{NAVIGATE}, grip: {{joint: j, open: 1, closed: 1}}}}", "must differ"),
    (AIM % "{pose: {orientation: {w: 0}}}", "orientation is no rotation"),
    (READ % "$poses.position", "write *.position"),
    (READ % "$header.*", "is none"),
    (READ % "$poses.*.positon", "did you mean 'position'"),
    (READ % "$poses" + ", succeeded_if: result.ok", "`read` gets none"),
]
CONDITION_MISTAKES = [
    (f"{TRIGGER}, succeeded_if: result.success ==", "succeeded_if"),
    (f"{TRIGGER}, succeeded_if: result.sucess", "did you mean 'success'"),
    (f"{TRIGGER}, succeeded_if: result.message.code == 1", "string has no field 'code'"),
    (f"{TRIGGER}, succeeded_if: result.message == args.word", "no argument 'word'"),
    (f"{TRIGGER}, succeeded_if: status == 0", "status"),
    (f"{TRIGGER}, succeeded_if: result.success != 'false'", "never equals a string"),
    (f"{TRIGGER}, succeeded_if: 1 + 1", "true or false"),
]


@pytest.mark.parametrize("mistakes", [MISTAKES, CONDITION_MISTAKES], ids=["entry", "condition"])
async def test_each_mistake_gives_its_line_and_cause(tmp_path, mistakes):
    pytest.importorskip("rclpy")
    if mistakes is CONDITION_MISTAKES:
        pytest.importorskip("cel_expr_python")
    host = Host(Places(tmp_path / "remembered.yaml"))
    path = tmp_path / "robot.yaml"
    try:
        for entry, cause in mistakes:
            path.write_text(f"capabilities:\n  - {{name: a, description: b, {entry}}}\n")
            with pytest.raises(ConfigError, match=r"robot\.yaml:2: ") as refusal:
                load_capabilities(path, host)
            assert cause in str(refusal.value)
    finally:
        await host.close()


@pytest.mark.parametrize(
    ("kind", "message"),
    [("AckermannDrive", "{speed: 0.5}"), ("AckermannDriveStamped", "{drive: {speed: 0.5}}")],
)
async def test_an_ackermann_command_is_a_velocity(tmp_path, kind, message):
    messages = pytest.importorskip("ackermann_msgs.msg")
    host, path = Host(Places(tmp_path / "remembered.yaml")), tmp_path / "robot.yaml"

    def load(keys):
        driver = f"publish: {{name: v, type: ackermann_msgs/{kind}, {keys}}}"
        path.write_text(f"capabilities: [{{name: a, description: b, {driver}}}]")
        return load_capabilities(path, host)[0]

    try:
        with pytest.raises(ConfigError, match="needs duration_s"):
            load(f"message: {message}")
        with pytest.raises(ConfigError, match="any speed"):
            load("duration_s: 1")
        entry = load(f"message: {message}, duration_s: 1")
        assert entry.traits["resources"] == ("base",)
        stop = entry.driver.stop_message("")
        assert getattr(stop, "drive", stop) == messages.AckermannDrive()
    finally:
        await host.close()


@pytest.mark.parametrize(
    ("driver", "declared"),
    [
        ("publish: {name: p, type: geometry_msgs/PoseWithCovarianceStamped}", {"sets_pose": True}),
        ("service: {name: s, type: nav_msgs/SetMap}", {"sets_pose": True}),
        ("publish: {name: p, type: geometry_msgs/PoseStamped}", {}),
        (TRIGGER, {}),
        (TWIST % "{}", {"resources": ("base",)}),
    ],
)
async def test_an_entry_declares_whether_it_localises_or_drives(tmp_path, driver, declared):
    pytest.importorskip("rclpy")
    host = Host(Places(tmp_path / "remembered.yaml"))
    (tmp_path / "robot.yaml").write_text(f"capabilities: [{{name: a, description: b, {driver}}}]")
    try:
        (entry,) = load_capabilities(tmp_path / "robot.yaml", host)
        assert declared_schema(entry, host.places)["x-pilot"] == declared
    finally:
        await host.close()


async def test_drivers_say_what_they_cannot_reach(tmp_path):
    pytest.importorskip("robonix_pilot.action")
    from support.executor_robot import CAPABILITIES, Robot

    (tmp_path / "robot.yaml").write_text(CAPABILITIES)
    with Robot() as robot:
        remap = ["--ros-args", "-r", f"__ns:={robot.namespace}", "-r", "mood:=temper"]
        host = Host(Places(tmp_path / "remembered.yaml"), remap)
        try:
            entries = load_capabilities(tmp_path / "robot.yaml", host)
            troubles = await asyncio.gather(*(entry.driver.check_ready() for entry in entries))
        finally:
            await host.close()
    found = {entry.name: text for entry, text in zip(entries, troubles, strict=True) if text}
    assert found.keys() == {"mood", "no_action", "no_service", "no_topic", "no_listener"}
    assert found["mood"] == f"nothing publishes {robot.namespace}/temper"


def refusal_of(folder, *arguments):
    done = subprocess.run(command(folder, *arguments), capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    return line


def test_the_command_refuses_in_one_line(tmp_path):
    assert "--grpc-insecure" in refusal_of(tmp_path, "--listen", "0.0.0.0:0")
    missing = ("--capabilities-file", tmp_path / "none.yaml")
    assert "none.yaml" in refusal_of(tmp_path, "--listen", "127.0.0.1:0", *missing)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal_of(tmp_path, "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
