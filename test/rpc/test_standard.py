"""gRPC's health check and reflection, as standard tools use them."""

import asyncio
import json
import shutil
import subprocess

import grpc
import pytest
from google.protobuf import descriptor_pb2

from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.schema import load
from support.certificates import self_signed
from support.terminal import pilot_in

pb = load("grpc")
CONTROL = "robonix_pilot.v1.Control"
SERVING, NOT_SERVING = 1, 2


async def test_health_follows_the_lifecycle(tmp_path):
    def ask(method, service):
        request = pb.HealthCheckRequest(service=service)
        return channel.call(pb.services["Health"].methods[method], request, 30)

    async with pilot_in(tmp_path) as b:
        channel = Channel(b.address, Access())
        watch = ask("Watch", CONTROL)
        assert (await watch.read()).status == SERVING
        await b.pilot.set_active(False)
        assert (await watch.read()).status == (await ask("Check", CONTROL)).status == NOT_SERVING
        assert (await ask("Check", "")).status == SERVING
        assert await ask("Check", "other").code() is grpc.StatusCode.NOT_FOUND
        await channel.close()


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
async def test_reflection_describes_every_service(tmp_path, version):
    async def ask(**fields):
        await stream.write(pb.ServerReflectionRequest(**fields).SerializeToString())
        return pb.ServerReflectionResponse.FromString(await stream.read())

    async with pilot_in(tmp_path) as b, grpc.aio.insecure_channel(b.address) as channel:
        path = f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
        stream = channel.stream_stream(path)()
        names = [s.name for s in (await ask(list_services="")).list_services_response.service]
        assert {CONTROL, "robonix.contracts.RobonixSystemPilot"} < set(names)
        for symbol in (*names, f"{CONTROL}.Stop", "robonix_pilot.v1.State"):
            found = (await ask(file_containing_symbol=symbol)).file_descriptor_response
            files = list(
                map(descriptor_pb2.FileDescriptorProto.FromString, found.file_descriptor_proto)
            )
            assert symbol.startswith(files[0].package)
            assert {name for f in files for name in f.dependency} <= {f.name for f in files}
        assert (await ask(file_by_filename=files[0].name)).file_descriptor_response == found
        assert (await ask(file_containing_symbol="other")).error_response.error_code == 5


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
async def test_grpcurl_needs_no_proto_file_but_needs_the_token(tmp_path):
    keys = self_signed(tmp_path / "keys")

    async def grpcurl(method, data="{}", token=keys.token):
        line = ["grpcurl", "-cacert", keys.ca_file, "-H", f"authorization: Bearer {token}"]
        line += ["-d", data, b.address, method]
        return await asyncio.to_thread(subprocess.run, line, capture_output=True, text=True)

    async with pilot_in(tmp_path, access=Access.load(keys)) as b:
        assert CONTROL in (await grpcurl("list")).stdout
        assert "rpc WatchEvents" in (await grpcurl("describe")).stdout
        assert "SERVING" in (await grpcurl("grpc.health.v1.Health/Check")).stdout
        task = await grpcurl(f"{CONTROL}/Submit", '{"text": "hello"}')
        assert '"succeeded": true' in task.stdout
        assert json.loads((await grpcurl(f"{CONTROL}/Stop")).stdout)["confirmed"]
        assert "Unauthenticated" in (await grpcurl("list", token="wrong")).stderr
