import pytest
import yaml

pytest.importorskip("robonix_pilot.msg")

from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from robonix_pilot.drafting.draft import draft
from robonix_pilot.drafting.survey import TRAJECTORY, GraphTypes
from support.commands import ROOT
from support.executor import Executor, Peer
from support.process import Process
from support.stack import Stack


def test_a_draft_of_the_simulated_robot_loads_and_nothing_was_called(tmp_path):
    with Stack(tmp_path) as stack:
        init = Process("init", "--ros-args", "-r", f"__ns:={stack.namespace}")
        assert init.wait() == 0 and stack.motions() == []
        text = init.log[init.log.index("# Drafted") :]
        (tmp_path / "own").mkdir()
        with Executor(tmp_path / "own", text, namespace=stack.namespace) as executor:
            assert "percent" in executor.call("battery").text
    entries = {entry["name"]: entry for entry in yaml.safe_load(text)["capabilities"]}
    assert {"navigate", "pick", "battery", "locate"} <= entries.keys()
    assert (
        entries["pick"]["needs_approval"] and entries["locate"]["locate"]["depth"] == "camera/depth"
    )
    assert not [name for name in entries if "pilot" in name or "parameter" in name]
    assert "--camera-topics camera/image_raw" in text


def test_init_and_doctor_wait_for_what_dds_shows_late(tmp_path):
    with Peer() as robot:
        where = ("--ros-args", "-r", f"__ns:={robot.namespace}")
        init = Process("init", *where)
        doctor = Process(
            *("doctor", "--state-dir", tmp_path, "--camera-topics", "image"),
            *("--camera-wait-s", 2.5, *where),
        )

        def appear():
            late.cancel()
            frames = robot.node.create_publisher(Image, "image", 1)
            frame = Image(width=16, height=16, step=16, encoding="mono8", data=bytes(256))
            robot.node.create_timer(0.05, lambda: frames.publish(frame))
            robot.node.create_service(Trigger, "ring", lambda _, response: response)

        late = robot.node.create_timer(4.0, appear)  # Fast DDS announces a node every 3 s
        assert (init.wait(), doctor.wait()) == (0, 1)  # doctor was given no model
    assert "name: ring" in init.log and "a fresh frame, sent as 16x16" in doctor.log


def test_an_empty_graph_is_an_error():
    init = Process("init", "--wait", 0.1, "--ros-args", "-r", "__ns:=/nobody")
    assert init.wait() == 1 and "found nothing" in init.log


def test_ros2_control_gets_narrow_arguments_and_needs_approval():
    arm = "arm_controller/follow_joint_trajectory"
    graph = GraphTypes(
        actions={arm: TRAJECTORY, "hand/gripper_cmd": "control_msgs/action/GripperCommand"},
        published={"joint_states": "sensor_msgs/msg/JointState"},
        joints={arm: ["Shoulder-1", "on"]},
    )
    file = yaml.safe_load(draft(graph, ROOT / "config"))
    moving, gripping, _ = file["capabilities"]
    assert list(moving["arguments"]) == ["shoulder_1", "on", "seconds"]
    assert file["moving_parts"][moving["moves"]]["joints"] == ["Shoulder-1", "on"]
    assert moving["needs_approval"] and gripping["needs_approval"]


def test_a_draft_shows_fields_reads_the_robots_own_topics_and_lists_the_rest():
    graph = GraphTypes(
        services={"load": "nav_msgs/srv/LoadMap"},
        published={
            "arm/arm_state": "absent_msgs/msg/ArmState",
            "scan": "sensor_msgs/msg/LaserScan",
            "rosout": "rcl_interfaces/msg/Log",
        },
        subscribed={"cmd_vel": "geometry_msgs/msg/Twist"},
        outside={"/robot2"},
    )
    text = draft(graph, ROOT / "config")
    assert [one["name"] for one in yaml.safe_load(text)["capabilities"]] == [
        "read_arm_state",
        "load",
    ]
    entries, _, omitted = text.partition("# Left out")
    assert "Request: map_url: string" in entries and "RESULT_SUCCESS=0" in entries
    assert "absent_msgs/msg/ArmState is not installed" in entries
    assert [line.split()[1] for line in omitted.splitlines() if line.startswith("#   ")] == [
        "scan:",
        "cmd_vel:",
        "/robot2",
    ]


def test_the_draft_for_a_trajectory_controller_moves_its_joints(tmp_path):
    pytest.importorskip("control_msgs")
    from control_msgs.action import FollowJointTrajectory, GripperCommand
    from rclpy.action import ActionServer

    goals = []

    def serving(kind):
        return lambda goal: goals.append(goal.request) or goal.succeed() or kind.Result()

    with Peer() as robot:
        for kind, name in ((FollowJointTrajectory, "arm/follow"), (GripperCommand, "hand/cmd")):
            robot.on_spin_thread(lambda k=kind, n=name: ActionServer(robot.node, k, n, serving(k)))
        robot.node.declare_parameter("joints", ["a", "b"])
        init = Process("init", "--ros-args", "-r", f"__ns:={robot.namespace}")
        assert init.wait() == 0
        with Executor(
            tmp_path, init.log[init.log.index("# Drafted") :], namespace=robot.namespace
        ) as executor:
            executor.call("move_arm", a=0.5, b=-1)
            executor.call("move_hand", position=0.02, max_effort=5)
    assert (list(goals[0].trajectory.points[0].positions), goals[1].command.position) == (
        [0.5, -1],
        0.02,
    )
