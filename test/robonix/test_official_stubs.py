"""Our messages against the stubs that Robonix itself publishes."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import grpc
import pytest

from robonix_pilot.rpc.schema import schema
from support.wire import running
from support.wire_pilot import serving

ROOT = Path(__file__).resolve().parents[2]
OUR_FIELDS = 1000
APPENDED_BY_C = {"auth_session_token", "llm_callable", "task_id"}


def layout(descriptor):
    return {
        field.name: (field.number, field.type, getattr(field.message_type, "full_name", ""))
        for field in descriptor.fields
    }


def test_the_descriptor_sets_are_those_of_the_proto_files(tmp_path):
    pytest.importorskip("grpc_tools")
    subprocess.run([sys.executable, ROOT / "proto" / "compile.py", tmp_path], check=True)
    for name in ("a.binpb", "a2.binpb", "b.binpb", "control.binpb", "grpc.binpb"):
        committed = ROOT / "robonix_pilot" / "rpc" / "descriptors" / name
        assert committed.read_bytes() == (tmp_path / name).read_bytes(), "run proto/compile.py"


@pytest.fixture
def official(monkeypatch):
    checkout = os.environ.get("ROBONIX_TEST_CLIENT")
    if not checkout:
        pytest.skip("set ROBONIX_TEST_CLIENT to a checkout of syswonder/robonix-client")
    monkeypatch.syspath_prepend(Path(checkout) / "src" / "robonix_client" / "proto")
    return lambda name: importlib.import_module(f"{name}_pb2")


@pytest.mark.parametrize("package", ["pilot", "executor", "module_health_client"])
def test_our_fields_are_the_official_clients(official, package):
    theirs = official(package).DESCRIPTOR.message_types_by_name
    shared = [name for name in theirs if hasattr(schema(), name)]
    assert shared
    for name in shared:
        ours, expected = layout(getattr(schema(), name).DESCRIPTOR), layout(theirs[name])
        extra = ours.keys() - expected.keys()
        assert all(ours[field][0] == OUR_FIELDS or field in APPENDED_BY_C for field in extra)
        assert expected.items() <= ours.items()


async def test_the_official_clients_stubs_decode_a_turn(official, tmp_path):
    pb = official("pilot")
    async with running("b") as robonix, serving(robonix, tmp_path) as served:
        robonix.offer("robonix/skill/wave", "waved")
        served.model.replies.append([("skill_wave", {})])
        async with grpc.aio.insecure_channel(served.service.address) as channel:
            submit = channel.unary_stream(
                "/robonix.contracts.RobonixSystemPilot/SubmitTask",
                pb.Task.SerializeToString,
                pb.PilotEvent.FromString,
            )
            events = [event async for event in submit(pb.Task(task_id="t1", text="wave"))]
    last = {event.event_kind: event for event in events}
    assert events[0].status.message == "turn_id=t1"
    assert last[0].text_chunk == last[4].final_text == "Done."
    assert last[1].plan.nodes[1].call.contract_id == "robonix/skill/wave"
    assert last[2].batch_result.results[0].leaf_result.output == "waved"
    assert (last[3].status.state, last[5].node_state.state) == (1, 2)
    assert last[6].task_state.status == "done"
