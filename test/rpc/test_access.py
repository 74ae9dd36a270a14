"""Addresses, TLS, the token, and links that fall silent."""

import asyncio
import dataclasses
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from robonix_pilot.app.service import PilotService
from robonix_pilot.client import AsyncClient, PilotUnreachableError
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.rpc.access import Access, Address
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.schema import schema
from robonix_pilot.rpc.server import Server
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.wire import WireSettings
from support.certificates import self_signed
from support.wire import Relay, joined, running
from support.wire_pilot import serving

EXECUTE = schema().services["RobonixSystemExecutorExecute"]


async def test_every_link_works_with_tls_and_a_token_and_not_without(tmp_path):
    access = Access.load(self_signed(tmp_path / "ours"))
    stranger = Access.load(self_signed(tmp_path / "theirs"))
    async with running("b", access) as robonix, serving(robonix, tmp_path, access) as served:
        robonix.offer("robonix/skill/wave", "waved")
        served.model.replies.append([("skill_wave", {})])
        async with AsyncClient(served.service.address, access=access) as client:
            assert (await client.run("wave")).calls[0].detail == "waved"
        for wrong, why in (
            (dataclasses.replace(access, token="guess"), "grpc.token is missing or wrong"),
            (dataclasses.replace(access, token=""), "grpc.token is missing or wrong"),
            (Access(token="s3cret"), "UNAVAILABLE"),
            (stranger, "UNAVAILABLE"),
        ):
            async with AsyncClient(served.service.address, access=wrong) as client:
                with pytest.raises(PilotUnreachableError, match=why):
                    await client.run("wave")
            async with joined(robonix, wrong) as outsider:
                with pytest.raises(ExecutorError, match=why) as refusal:
                    await outsider.executor.capabilities()
            assert "s3cret" not in str(refusal.value)
        assert len(served.model.requests) == 2
    assert "s3cret" not in repr(access)


def test_bad_credentials_are_named(tmp_path):
    good, other = self_signed(tmp_path / "a"), self_signed(tmp_path / "b")
    for change, cause in (
        ({"key_file": ""}, "must be set together"),
        ({"key_file": other.key_file}, "certificate and its unencrypted key"),
        ({"cert_file": str(tmp_path / "none")}, "grpc.cert_file: cannot read"),
        ({"ca_file": "~nosuchuser/ca.pem"}, "grpc.ca_file: cannot read"),
        ({"ca_file": good.key_file}, "holds no PEM certificate"),
        ({"token": "pässword"}, "printable ASCII"),
    ):
        with pytest.raises(ConfigError, match=cause):
            Access.load(dataclasses.replace(good, **change))


def test_the_token_is_not_sent_over_a_network_in_plain_text():
    remote = Address("robot.example", 1)
    assert Access(token="t").metadata(remote) == ()
    assert Access(token="t", trusted=b"ca").metadata(remote)
    assert Access(token="t").exposes("0.0.0.0:1") and Access(certificate=b"c").exposes("[::]:1")
    assert not Access(certificate=b"c", token="t").exposes("0.0.0.0:1")
    assert not Access().exposes("[::1]:1") and not Access().exposes("localhost:1")


@pytest.mark.parametrize(
    ("text", "dialled"),
    [("http://host:1/", "host:1"), ("0.0.0.0:2", "127.0.0.1:2"), (" [::1]:3", "[::1]:3")],
)
def test_addresses(text, dialled):
    assert str(Address.parse(text).dialable) == dialled


@pytest.mark.parametrize("text", ["", "host", "50051", ":1", "h:99999", "h:-1", "me:s3cret@h:1"])
def test_bad_addresses(text):
    with pytest.raises(ConfigError) as refusal:
        Address.parse(text)
    assert "s3cret" not in str(refusal.value)


async def test_a_taken_port_is_one_line(capfd):
    first = Server("127.0.0.1:0", Access())
    await first.start()
    with pytest.raises(ConfigError, match=f"cannot listen on {first.address}: .* in use"):
        Server(first.address, Access())
    await first.close()
    assert capfd.readouterr().err == ""


async def test_a_proxy_in_the_environment_is_not_used(monkeypatch):
    async with running("b") as robonix, Relay(robonix.address) as proxy:
        proxy.flowing.clear()
        monkeypatch.setenv("grpc_proxy", f"http://{proxy.address}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        async with joined(robonix) as pilot:
            assert await pilot.executor.capabilities() == ()


async def test_a_watchful_server_cancels_the_handler_of_a_silent_client():
    cancelled = asyncio.Event()

    async def execute(_plan, _context):
        try:
            yield schema().RtdlEvent()
            await asyncio.Future()
        finally:
            cancelled.set()

    server = Server("127.0.0.1:0", Access(), watchful=True)
    server.add(EXECUTE, Execute=execute)
    await server.start()
    async with Relay(server.address) as relay:
        channel = Channel(relay.address, Access())
        stream = channel.call(EXECUTE.methods["Execute"], b"", None)
        await stream.read()
        relay.flowing.clear()
        await asyncio.wait_for(cancelled.wait(), 15)
        await channel.close()
    await server.close(0)


async def test_a_server_with_default_settings_tolerates_being_watched():
    loop, released = asyncio.get_running_loop(), asyncio.Event()

    def execute(_plan, _context):
        yield b""
        asyncio.run_coroutine_threadsafe(released.wait(), loop).result(30)
        yield b""

    handlers = {"Execute": grpc.unary_stream_rpc_method_handler(execute)}
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(EXECUTE.name, handlers)]
    )
    channel = Channel(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}", Access())
    server.start()
    stream = channel.call(EXECUTE.methods["Execute"], b"", None)
    await stream.read()
    assert [await channel.check(10) for _ in range(30)] == [""] * 30
    released.set()
    assert await stream.read() is not grpc.aio.EOF
    await channel.close()
    server.stop(0)


@pytest.mark.parametrize("listen", ["0.0.0.0:0", "[::]:0"])
@pytest.mark.parametrize("access", [Access(), Access(token="t"), Access(certificate=b"c")])
def test_a_pilot_that_would_be_open_to_other_machines_is_refused(listen, access):
    assert Address.parse(WireSettings().listen).loopback
    with pytest.raises(ConfigError, match=r"could drive the robot; .*--grpc-insecure"):
        PilotService(WireSettings(listen=listen), access, None)
    dataclasses.replace(access, insecure=True).check_listen(listen)  # binds nothing
