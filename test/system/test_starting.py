"""How `robonix-pilot` starts, and how it says that it cannot. None of this needs ROS."""

import asyncio
import os
import socket

import pytest

from robonix_pilot.client import AsyncClient
from robonix_pilot.core.tasks import ErrorCode
from support.process import Process
from support.scripted import RecordingServer


@pytest.fixture
def dead_address():
    """Bound and not listening, so that it is nobody else's and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def start(tmp_path, dead_address):
    started = []

    def start(*flags, env=None):
        started.append(
            Process(
                *("--vlm-upstream", f"http://{dead_address}/v1", "--vlm-model", "m"),
                *("--atlas", dead_address, "--listen", "127.0.0.1:0"),
                *("--state-dir", tmp_path / "state", *flags),
                env=env,
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.close()


@pytest.fixture
def without_ros(tmp_path):
    """Makes the import fail, as it does where ROS is not sourced."""
    (tmp_path / "path").mkdir()
    (tmp_path / "path/sitecustomize.py").write_text("import sys\nsys.modules['rclpy'] = None\n")
    return {"PYTHONPATH": os.pathsep.join([str(tmp_path / "path"), os.getenv("PYTHONPATH", "")])}


def refusal(process):
    assert process.wait() == 2, process.log
    lines = [line for line in process.lines if "ROS_LOCALHOST_ONLY" not in line]
    lines = [line for line in lines if "localhost_only" not in line]  # rcl's deprecation notices
    assert len(lines) == 1, process.log
    return lines[0]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--vlm-model="], "vlm.model"),
        (["--vlm-apikey", "sk-secret"], "did you mean '--vlm-api-key'"),
        (["--turn-max-rounds", "0"], "--turn-max-rounds"),
        (["--policy-file", "no-policy.yaml"], "no-policy.yaml"),
        (["--hooks", "no_module:make"], "no_module"),
        (["--camera-topics", "image"], "needs ROS"),
        (["--state-dir", "/dev/null/state"], "/dev/null/state"),
        (["--atlas", "nowhere"], "host:port"),
        (["--atlas", "embedded", "--capabilities-file", "no-robot.yaml"], "no-robot.yaml"),
        (["--listen", "0.0.0.0:0"], "--grpc-insecure"),
        (["--config-json", '{"require_keystone": true}'], "cannot check a Robonix login"),
        (["--ros-args", "-p", "vlm.api_key:=sk-secret"], "ROBONIX_VLM_API_KEY"),
        (["--ros-args", "-r", "__ns:=robot1"], "starts with /"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_start_gives_one_line(start, flags, cause):
    line = refusal(start("--ros", "off", *flags))
    assert cause in line and "sk-secret" not in line


def test_a_taken_port_gives_one_line(start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert address in refusal(start("--ros", "off", "--listen", address))


def test_ros_on_without_ros_gives_one_line(start, without_ros):
    assert "needs ROS" in refusal(start("--ros", "on", env=without_ros))


def test_the_demo_without_ros_says_how_to_get_it(without_ros):
    demo = Process("demo", env=without_ros)
    assert "install the ros extra" in refusal(demo)
    demo.close()


def test_it_starts_with_no_ros_and_no_atlas_and_keeps_its_journal(start, without_ros, tmp_path):
    pilot = start("--vlm-api-key", "sk-secret", env=without_ros)
    address = pilot.wait_for_log(r"Ready: no ROS \(.*rclpy.*\), gRPC at (\S+),")[1]
    assert "vlm.model = m" in pilot.log and "sk-secret" not in pilot.log
    assert str(tmp_path / "state") in refusal(start("--ros", "off"))
    assert (tmp_path / "state/address").read_text().strip() == address

    result = asyncio.run(run_task(address))
    assert result.error is ErrorCode.EXECUTOR_UNAVAILABLE and "atlas" in result.message
    assert pilot.close() == 0
    assert "Traceback" not in pilot.log, pilot.log


def test_the_embedded_executor_shares_the_token(start):
    with RecordingServer(["Hello."]) as model:
        flags = ("--ros", "off", "--atlas", "embedded", "--vlm-upstream", model.url)
        pilot = start(*flags, "--vlm-model", model.model, "--grpc-token", "open-sesame")
        address = pilot.wait_for_log(r"gRPC at (\S+),")[1]
        assert asyncio.run(run_task(address, "open-sesame")).final_text == "Hello."
    assert "open-sesame" not in pilot.log


async def run_task(address, token=""):
    async with AsyncClient(address, token=token) as client:
        return await client.run("hello")
