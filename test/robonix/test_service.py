"""The pilot as a member of a Robonix: its record in atlas, health and the lifecycle driver."""

import pytest

from robonix_pilot.core.status import Level
from robonix_pilot.executor.atlas.registry import Provider
from robonix_pilot.robonix.constants import (
    DRIVER,
    PILOT,
    PILOT_HEALTH,
    DriverCommand,
    Kind,
    Lifecycle,
    Transport,
)
from robonix_pilot.robonix.inbound import registration
from robonix_pilot.robonix.offer import Offer
from robonix_pilot.robonix.outbound import deployment
from robonix_pilot.rpc.schema import schema
from support.wire import Navigation, running, until
from support.wire_pilot import serving


@pytest.fixture(autouse=True)
def _quick_checks(monkeypatch):
    monkeypatch.setattr(registration, "CHECK_S", 0.01)
    monkeypatch.setattr(deployment, "WATCH_S", 0.01)


async def registered(robonix, state=Lifecycle.ACTIVE):
    await until(lambda: getattr(robonix.registry.providers.get("pilot"), "state", None) is state)
    return robonix.registry.providers["pilot"]


async def ask(served, service, **fields):
    (method,) = schema().services[service].methods.values()
    return await served.channel.call(method, method.request(**fields), 20)


async def test_the_pilot_stays_registered_until_it_leaves(tmp_path):
    async with running("b") as robonix:
        await robonix.stop_atlas()
        async with serving(robonix, tmp_path) as served:
            await robonix.start_atlas()
            record = await registered(robonix)
            assert [contract for contract, _ in record.offers] == [PILOT, PILOT_HEALTH, DRIVER]
            offer = record.offers[PILOT, Transport.GRPC]
            assert offer.endpoint == served.service.address
            assert offer.params.grpc.method == "/robonix.contracts.RobonixSystemPilot/SubmitTask"
            heard = record.heard
            await until(lambda: record.heard > heard)

            robonix.registry.set_state("pilot", Lifecycle.TERMINATED)
            assert len((await registered(robonix)).offers) == 3
            await robonix.stop_atlas()
            await robonix.start_atlas()
            assert len((await registered(robonix)).offers) == 3
        assert "pilot" not in robonix.registry.providers and not robonix.registry.channels


async def test_a_pilot_that_was_replaced_leaves_its_successor_registered(tmp_path):
    async with running("b") as robonix:
        async with serving(robonix, tmp_path):
            await registered(robonix)
            robonix.registry.register(Provider("pilot", Kind.SERVICE, PILOT))
            service = schema().services["RobonixSystemPilot"]
            robonix.registry.declare("pilot", Offer.grpc(PILOT, "127.0.0.1:1", service))
        assert robonix.registry.find("pilot", PILOT, Transport.GRPC).endpoint == "127.0.0.1:1"


async def test_health_is_what_the_parts_say(tmp_path):
    async with running("b") as robonix, serving(robonix, tmp_path) as served:
        await until(lambda: not any(row.level for row in served.deployment.health()))
        report = (await ask(served, "RobonixSystemPilotGetHealth")).report
        module = report.module
        assert (report.schema_version, module.module_id, module.ttl_ms) == (1, "pilot", 5000)
        assert (module.health, module.state, module.reason_code) == (0, "active", "OK")
        await robonix.stop_executor()
        await until(lambda: served.deployment.health()[1].level is Level.ERROR)
        module = (await ask(served, "RobonixSystemPilotGetHealth")).report.module
        assert (module.health, module.reason_code) == (2, "EXECUTOR")


async def test_the_driver_stops_the_robot_and_tells_atlas(tmp_path):
    async def drive(command):
        reply = await ask(served, "RobonixLifecycleDriver", command=command)
        return reply.ok, reply.state

    async with running("b") as robonix, serving(robonix, tmp_path) as served:
        navigation = Navigation(robonix)
        served.model.replies.append([("navigation_navigate", {})])
        turn = served.submit("drive")
        await navigation.moving.wait()
        assert await drive(DriverCommand.DEACTIVATE) == (True, "inactive")
        assert navigation.state == "CANCELED"
        assert [event async for event in turn][-1].status.message == "interrupted"
        await registered(robonix, Lifecycle.INACTIVE)
        assert await drive(DriverCommand.ACTIVATE) == (True, "active")
        await registered(robonix)
        assert await drive(9) == (False, "error")
        assert await drive(DriverCommand.SHUTDOWN) == (True, "terminated")
        assert served.shutdown.is_set()
