import asyncio
import ssl

import pytest

from support.certificates import self_signed

pytest.importorskip("aiohttp")

import aiohttp

from robonix_pilot.cli.web import main
from robonix_pilot.control.messages import pb
from robonix_pilot.rpc.access import Access
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.web import link
from robonix_pilot.ui.web.naming import name_of
from support.terminal import Command, pilot_in

TOKEN = "a long enough secret"
ALLOWED = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}


async def test_only_the_console_itself_gets_through(tmp_path):
    async with (
        pilot_in(tmp_path) as b,
        Command(tmp_path, "web", "--port", 0, ROBONIX_PILOT_WEB_TOKEN=TOKEN) as web,
        aiohttp.ClientSession((await web.shows(r"ready (\S+)\n"))[1]) as http,
    ):

        async def post(path="/api/pilot/Submit", body='{"text": "go"}', **headers):
            async with http.post(path, data=body, headers=ALLOWED | headers) as response:
                return response.status

        assert await post(Authorization="Bearer wrong") == 401
        assert await post(Host="other.example") == await post(Origin="http://other.example") == 403
        assert await post(Origin="null") == await post(Origin="http://127.0.0.1:1") == 403
        assert await post(**{"Content-Type": "text/plain"}) == 415
        assert {await post(body=body) for body in ("{", '{"text": 1}', b"\xff", "[" * 9999)} == {
            400
        }
        assert {await post("/api/Stop", body) for body in ("{", "1", '{"pilot": 1}')} == {400}
        assert await post("/api/0/Submit") == await post("/api/pilot/WatchEvents") == 404
        async with http.ws_connect("/live") as socket:
            await socket.send_str("wrong")
            assert (await socket.receive()).data == 4401
        async with http.get("/..%2Fserver.py") as response:
            assert response.status == 404
        assert b.events == []
        assert await post() == 200 and b.events


@pytest.mark.parametrize(
    ("flags", "token", "remedy"),
    [
        ("--host 0.0.0.0 --insecure", "", "ROBONIX_PILOT_WEB_TOKEN"),
        ("--allow-host proxy.example", "", "ROBONIX_PILOT_WEB_TOKEN"),
        ("--host 0.0.0.0", TOKEN, "--cert-file"),
    ],
)
def test_beyond_loopback_it_needs_a_token_and_https(monkeypatch, flags, token, remedy):
    monkeypatch.setenv("ROBONIX_PILOT_WEB_TOKEN", token)
    with pytest.raises(ConfigError, match=remedy):
        main(["--pilot", "127.0.0.1:1", *flags.split()])


@pytest.mark.parametrize(
    ("name", "address", "pilot_id", "shown"),
    [
        ("/hall/left/pilot", "127.0.0.1:7", "x", "hall.left"),
        ("", "rover.local:50071", "base.pilot", "rover.local"),
        ("", "127.0.0.1:7", "robot1.pilot", "robot1"),
        ("", "[::1]:7", "pilot", "its-computer"),
        ("", "localhost:7", None, "localhost:7"),
    ],
)
def test_a_pilot_gets_the_most_telling_name(name, address, pilot_id, shown):
    status = pilot_id and pb.PilotStatus(pilot_id=pilot_id, host_name="its-computer")
    assert name_of(PilotAddress(name or address, address, Access()), status) == shown


async def test_a_stop_finds_a_restarted_pilot_and_lapses_while_no_page_shows_it(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    changed = asyncio.Event()

    async def ends_as(request):
        while (phase := one.stop(request)["phase"]) == "open":
            changed.clear()
            await changed.wait()
        return phase

    async with pilot_in(tmp_path, name="other") as other:  # which has taken its old port
        one = link.ControlLink(PilotAddress("/robot/pilot", other.address, Access()), changed.set)
        with monkeypatch.context() as patch:
            patch.setattr(link, "LAPSE_S", 0.01)
            assert await ends_as('{"sender": {"id": "a", "stops": 1}}') == "lapsed"
        second = '{"sender": {"id": "a", "stops": 2}}'
        one.stop(second)
        async with pilot_in(tmp_path, name="robot.pilot") as b:
            assert await ends_as(second) == "confirmed"
            assert (b.pilot.status().stops, other.pilot.status().stops) == (1, 0)
        await one.close()


async def test_it_offers_tls(tmp_path):
    pair = self_signed(tmp_path / "tls")
    certificate, key = pair.cert_file, pair.key_file
    flags = ("--port", 0, "--cert-file", certificate, "--key-file", key)
    async with (
        pilot_in(tmp_path),
        Command(tmp_path, "web", *flags) as web,
        aiohttp.ClientSession() as http,
    ):
        url = (await web.shows(r"ready (https\S+)\n"))[1]
        async with http.get(url, ssl=ssl.create_default_context(cafile=certificate)) as response:
            assert "default-src 'none'" in response.headers["Content-Security-Policy"]
