"""A provider written with the real robonix-api registers in our atlas, and is called."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from robonix_pilot.core.calls import CallState
from support.executor import Executor, do, plan_of

pytestmark = pytest.mark.skipif(
    not all(importlib.util.find_spec(name) for name in ("robonix_api", "grpc_tools", "mcp")),
    reason="needs robonix-api, grpcio-tools and mcp",
)

# What `rbnx codegen` gives a skill that has a lifecycle.
PROTOS = {
    "lifecycle.proto": """package robonix.lifecycle;
        message Driver_Request { uint32 command = 1; string config_json = 2; }
        message Driver_Response { bool ok = 1; string state = 2; string error = 3; }""",
    "robonix_contracts.proto": """package robonix.contracts; import "lifecycle.proto";
        service RobonixSkillArmDriver {
          rpc Driver(robonix.lifecycle.Driver_Request) returns (robonix.lifecycle.Driver_Response);
        }""",
}


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("provider")
    for name, text in PROTOS.items():
        (folder / name).write_text(f'syntax = "proto3"; {text}')
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=."]
    subprocess.run([*protoc, "--grpc_python_out=.", *PROTOS], cwd=folder, check=True)
    with (
        Executor(folder) as executor,
        subprocess.Popen(
            [sys.executable, Path(__file__).parent / "servers/provider.py", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | {"ROBONIX_ATLAS": executor.address},
        ) as provider,
    ):
        assert provider.stdout.readline() == b"ready\n"
        yield executor


def start(executor, name, **arguments):
    return executor.execute(plan_of(do(f"robonix/skill/arm/{name}", "arm", **arguments)))


def test_it_is_started_once_and_called(executor):
    assert "data" in executor.schemas()["robonix/skill/arm/greet"]["properties"]
    for _ in range(2):
        result = start(executor, "greet", data="Ada").result()
        assert json.loads(result.text) == {"data": "hello Ada after init and activate"}


@pytest.mark.parametrize(
    ("state", "outcome"),
    [
        ("SUCCEEDED", CallState.SUCCEEDED),
        ("FAILED", CallState.FAILED),
        ("", CallState.FAILED),
        ("FORGOTTEN", CallState.FAILED),
    ],
)
def test_async_work_ends_as_its_status_says(executor, state, outcome):
    assert start(executor, "wave", data=state).result().outcome is outcome


def test_async_work_is_cancelled_through_its_contract(executor):
    run = start(executor, "wave", data="RUNNING")
    assert run.progress() == "waving"
    assert executor.cancel(run.id).completed
    result = run.result()
    assert (result.outcome, result.preempted) == (CallState.CANCELLED, False)


def test_async_work_is_cancelled_after_a_crash(executor):
    run = start(executor, "wave", data="RUNNING")
    run.progress()
    executor.crash()
    executor.launch()
    assert executor.cancel(run.id).completed
