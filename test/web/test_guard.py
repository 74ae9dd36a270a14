import ssl

import pytest

from support.certificates import self_signed

pytest.importorskip("aiohttp")

import aiohttp

from support.terminal import Command, command, pilot_in

TOKEN = "a long enough secret"
ALLOWED = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}


async def test_only_the_console_itself_gets_through(tmp_path):
    async with (
        pilot_in(tmp_path) as b,
        Command(tmp_path, "web", "--port", 0, ROBONIX_PILOT_WEB_TOKEN=TOKEN) as web,
        aiohttp.ClientSession((await web.shows(r"ready (\S+)\n"))[1]) as http,
    ):

        async def post(path="/api/0/Submit", body='{"text": "go"}', **headers):
            async with http.post(path, data=body, headers=ALLOWED | headers) as response:
                return response.status

        assert await post(Authorization="Bearer wrong") == 401
        assert await post(Host="other.example") == await post(Origin="http://other.example") == 403
        assert await post(Origin="null") == await post(Origin="http://127.0.0.1:1") == 403
        assert await post(**{"Content-Type": "text/plain"}) == 415
        assert {await post(body=body) for body in ("{", '{"text": 1}', b"\xff", "[" * 9999)} == {
            400
        }
        assert await post("/api/1/Stop") == await post("/api/0/WatchEvents") == 404
        async with http.ws_connect("/live") as socket:
            await socket.send_str("wrong")
            assert (await socket.receive()).data == 4401
        async with http.get("/..%2Fserver.py") as response:
            assert response.status == 404
        assert b.events == []
        assert await post() == 200 and b.events


async def test_beyond_loopback_it_needs_a_token(tmp_path):
    refused = await command(tmp_path, "web", "--pilot", "127.0.0.1:1", "--host", "0.0.0.0")
    assert refused.status == 2 and "ROBONIX_PILOT_WEB_TOKEN" in refused.errors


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
