"""Robonix's executor drives on without its pilot, so a watchdog cancels. The model is not used."""

import asyncio
import contextlib
import signal

import psutil
import pytest

from robonix_pilot.executor.process import running_executor
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.schema import schema
from support.process import PATIENCE_S, Process, alive
from support.wire import NAVIGATE, Navigation, batch_of, joined, results_of, running, until


def watchdogs(pid=None):
    found = []
    for child in psutil.Process(pid).children():
        with contextlib.suppress(psutil.Error):
            found += [child] if "watchdog" in " ".join(child.cmdline()) else []
    return found


@contextlib.asynccontextmanager
async def driving_pilot(robonix, folder):
    """A real pilot process in mid-drive, with its watchdog and the provider."""
    navigation = Navigation(robonix)
    flags = ("--ros", "off", "--atlas", robonix.address, "--listen", "127.0.0.1:0")
    pilot = Process(*flags, "--state-dir", folder)
    try:
        address = (await asyncio.to_thread(pilot.wait_for_log, r"Ready: .*gRPC at (\S+),"))[1]
        channel = Channel(address, Access())
        task = schema().Task(
            context_json='{"call": {"name": "navigation_navigate"}}',
            auth_session_token=robonix.login,
        )
        method = schema().services["RobonixSystemPilot"].methods["SubmitTask"]
        stream = channel.call(method, task, None)
        await asyncio.wait_for(navigation.followed.wait(), PATIENCE_S)
        (watchdog,) = watchdogs(pilot.popen.pid)
        yield pilot, watchdog, navigation
        stream.cancel()
        await channel.close()
    finally:
        pilot.popen.send_signal(signal.SIGCONT)
        await asyncio.to_thread(pilot.close)
    assert not alive(watchdog) and "s3cret" not in pilot.log


@pytest.mark.parametrize(("generation", "login"), [("a", ""), ("c", "s3cret")])
async def test_the_drive_of_a_killed_pilot_is_cancelled(tmp_path, generation, login):
    async with (
        running(generation, login=login) as robonix,
        driving_pilot(robonix, tmp_path) as (pilot, watchdog, navigation),
    ):
        await robonix.stop_atlas()
        pilot.signal_group(signal.SIGKILL)
        await until(lambda: navigation.state == "CANCELED", PATIENCE_S)
        await until(lambda: not alive(watchdog), PATIENCE_S)
    assert "The pilot has died" in pilot.log and "Traceback" not in pilot.log


async def test_the_drive_of_a_frozen_pilot_is_cancelled(tmp_path):
    async with running("b") as robonix, driving_pilot(robonix, tmp_path) as (pilot, _, navigation):
        pilot.signal_group(signal.SIGSTOP)
        await until(lambda: navigation.state == "CANCELED", PATIENCE_S)
    assert pilot.popen.returncode == 0, pilot.log


async def test_a_watchdog_that_dies_is_replaced_and_none_is_left_behind():
    async with running("b") as robonix, joined(robonix) as pilot:
        navigation, batch = Navigation(robonix), batch_of(NAVIGATE)
        results = asyncio.create_task(results_of(pilot.executor, batch))
        await navigation.followed.wait()
        (first,) = watchdogs()
        first.kill()
        await until(lambda: set(watchdogs()) - {first})
        assert navigation.state == "RUNNING" and await pilot.executor.cancel(batch)
        await results
    assert not watchdogs()


async def test_our_own_executor_is_known_to_need_none(tmp_path):
    async with running("b") as robonix, running_executor("127.0.0.1:0", Access(), tmp_path) as ours:
        for atlas, watchful in ((robonix.address, False), (ours, True)):
            async with joined(robonix, atlas=atlas) as pilot:
                assert (await pilot.directory.link()).route.watchful is watchful
