"""An entry that lets a model choose any speed is refused."""

import pytest

pytest.importorskip("rclpy")

from robonix_pilot.executor.capabilities_file import load_capabilities
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.settings.errors import ConfigError

FREE = "{type: number}"
BOUNDED = [
    "{type: number, minimum: -0.2, maximum: 0.2}",
    "{type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}",
    "{type: number, enum: [0.1, 0.2]}",
]
UNBOUNDED = [FREE, "{type: number, maximum: 0.2}", "{type: integer, minimum: 0}"]
PUBLISH = "publish: {name: v, duration_s: $time, type: geometry_msgs/%s}"
STAMPED = "publish: {name: s, duration_s: $time, type: geometry_msgs/TwistStamped, message: %s}"
VECTOR = "{type: object, properties: {x: SPEED}}"
# The arguments, and the driver.
VELOCITIES = [
    ("v: SPEED", PUBLISH % "Twist, message: {linear: {x: $v}}"),
    ("v: SPEED", PUBLISH % "Twist, message: {linear: {x: 0.1}, angular: {z: $v|radians}}"),
    (f"v: {VECTOR}", PUBLISH % "Twist, message: {linear: $v}"),
    ("v: {type: array, items: SPEED}", PUBLISH % "Twist, message: {linear: {x: $v.0}}"),
    (
        "v: SPEED, frame: {type: string}",
        STAMPED % "{header: {frame_id: $frame}, twist: {linear: {x: $v}}}",
    ),
]
ENTRIES = {
    "geometry_msgs": [
        *((f"{arguments}, time: {FREE}", driver) for arguments, driver in VELOCITIES),
        (f"linear: {VECTOR}", "publish: {name: v, duration_s: 1, type: geometry_msgs/Twist}"),
    ],
    "nav2_msgs": [
        (
            f"v: SPEED, far: {FREE}",
            f"action: {{name: {kind}, type: nav2_msgs/{kind}, "
            "message: {speed: $v, target: {x: $far}}}",
        )
        for kind in ("BackUp", "DriveOnHeading")
    ],
}


@pytest.mark.parametrize("package", ENTRIES)
async def test_a_speed_needs_both_bounds(tmp_path, package):
    pytest.importorskip(package)
    host, path = Host(Places(tmp_path / "remembered.yaml")), tmp_path / "robot.yaml"

    def load(arguments, driver):
        entry = f"name: a, description: b, arguments: {{{arguments}}}, {driver}"
        path.write_text(f"capabilities: [{{{entry}}}]")
        return load_capabilities(path, host)

    try:
        for arguments, driver in ENTRIES[package]:
            for speed in BOUNDED:
                assert load(arguments.replace("SPEED", speed), driver)
            for speed in UNBOUNDED:
                with pytest.raises(ConfigError, match=r"robot\.yaml:1: .*could choose any speed"):
                    load(arguments.replace("SPEED", speed), driver)
    finally:
        await host.close()


@pytest.mark.parametrize("kind", ["BackUp", "DriveOnHeading"])
async def test_a_whole_goal_with_a_speed_needs_an_approval(tmp_path, kind):
    pytest.importorskip("nav2_msgs")
    host, path = Host(Places(tmp_path / "remembered.yaml")), tmp_path / "robot.yaml"
    action = f"{{name: c, type: nav2_msgs/{kind}}}"
    entry = f"capabilities:\n- name: a\n  description: b\n  action: {action}\n"
    try:
        path.write_text(entry + "  needs_approval: true\n")
        assert load_capabilities(path, host)
        path.write_text(entry)
        with pytest.raises(ConfigError, match=r"robot\.yaml:4: .*could choose any speed"):
            load_capabilities(path, host)
    finally:
        await host.close()


@pytest.mark.parametrize(
    ("driver", "types"),
    [
        ("publish", ("std_msgs/String", "std_msgs/Bool")),
        ("service", ("std_srvs/Trigger", "std_srvs/Empty")),
        ("action", ("robonix_pilot/SimNavigate", "robonix_pilot/RunTask")),
    ],
)
async def test_a_second_type_for_one_name_gives_its_line(tmp_path, driver, types):
    from rclpy.utilities import get_rmw_implementation_identifier

    if "fastrtps" not in get_rmw_implementation_identifier():
        pytest.skip("only Fast DDS refuses that")
    host, path = Host(Places(tmp_path / "remembered.yaml")), tmp_path / "robot.yaml"
    entry = "- {name: %s, description: b, %s: {name: t, type: %s}}\n"
    entries = [entry % (name, driver, kind) for name, kind in zip("ab", types, strict=True)]
    path.write_text("".join(["capabilities:\n", *entries]))
    try:
        with pytest.raises(ConfigError, match=r"robot\.yaml:3: b: .* in use with another type"):
            load_capabilities(path, host)
    finally:
        await host.close()
