"""A real pilot calls for help, with one endpoint that answers and one that hangs."""

from contextlib import suppress

import psutil
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("apprise")

from support.phone import SECRET, Phone
from support.stack import Stack


def test_an_approval_and_a_stop_at_the_exit_reach_a_phone_and_the_urls_stay_secret(tmp_path):
    (policy := tmp_path / "policy.yaml").write_text("rules: [{match: place, needs_approval: true}]")
    flags = (
        "--policy-file",
        policy,
        "--notify-name",
        "Robby",
        "--notify-wait-s",
        0,
        "--log",
        "debug",
    )
    with Phone(None, None) as hanging, Phone() as phone:
        env = {"ROBONIX_PILOT_NOTIFY_URLS": f"{hanging.url},{phone.url}"}
        with Stack(tmp_path, *flags, "--turn-stop-timeout-s", 0.5, env=env) as stack:
            with stack.client() as client:
                task = client.submit(call="place")
                next(task)
                assert phone.next()["title"] == "Robby: an approval is needed"
                hanging.next()
                for child in psutil.Process(stack.pilot.popen.pid).children():
                    with suppress(psutil.NoSuchProcess):  # the one that has sent its message
                        assert SECRET not in f"{child.environ()} {child.cmdline()}"
                assert client.stop().confirmed

            start = stack.world.reset({"fault": "no_brakes"})
            stack.drive()
            while abs(stack.wait_for_world(moving=True)["x"] - start["x"]) < 0.1:
                pass
            assert stack.pilot.close() == 1
            assert phone.next()["title"] == "Robby: the robot may still be moving"
        stored = b"".join(one.read_bytes() for one in stack.state_dir.rglob("*") if one.is_file())
        assert SECRET not in stack.pilot.log and SECRET.encode() not in stored
