"""A real pilot calls for help, with one endpoint that answers and one that hangs."""

from contextlib import closing, suppress

import psutil
import pytest

pytest.importorskip("apprise")

from robonix_pilot.client import Client
from support.phone import SECRET, Phone
from support.process import Process, alive


def test_a_question_reaches_a_phone_and_the_urls_stay_secret(tmp_path):
    flags = ["--atlas=embedded", "--ros=off", "--listen=127.0.0.1:0", f"--state-dir={tmp_path}"]
    flags += ["--notify-name=Robby", "--notify-wait-s=0", "--log=debug"]
    with Phone(None) as hanging, Phone() as phone:
        env = {"ROBONIX_PILOT_NOTIFY_URLS": f"{hanging.url},{phone.url}"}
        with closing(Process(*flags, env=env)) as pilot:
            with Client(pilot.wait_for_log(r"Ready: .*gRPC at (\S+),")[1]) as client:
                task = client.submit(call="ask_user", arguments={"question": "Tea?"})
                next(task)
                assert phone.next()["title"] == "Robby: a question is not answered"
                assert "Tea?" in hanging.next()["message"]
                children = psutil.Process(pilot.popen.pid).children()
                for child in children:
                    with suppress(psutil.NoSuchProcess):  # the one that has sent its message
                        assert SECRET not in f"{child.environ()} {child.cmdline()}"
                assert client.stop().confirmed
            assert pilot.close() == 0
            assert not any(map(alive, psutil.wait_procs(children, timeout=2)[1]))
    stored = b"".join(one.read_bytes() for one in tmp_path.rglob("*") if one.is_file())
    assert SECRET not in pilot.log and SECRET.encode() not in stored
