"""The doctor, against scripted models that have one defect each."""

import asyncio
import base64
import re
import socket

import pytest

from robonix_pilot.cli.main import main
from robonix_pilot.executor.process import running_executor
from robonix_pilot.model.scripted import Call, Fail
from robonix_pilot.robonix.constants import Transport
from robonix_pilot.robonix.outbound.atlas import AtlasClient
from robonix_pilot.rpc.access import Access
from support.scripted import RecordingServer

cv2 = pytest.importorskip("cv2")
np = pytest.importorskip("numpy")


def able(request):
    text = request.instruction
    if request.results or not (request.tools or request.images):
        return "Hello."
    if request.tools:
        drives = "garage" in text
        return Call("drive_to", {"place": "garage"}) if drives else Call("pick_up", HAMMER)
    jpeg = np.frombuffer(base64.b64decode(request.images[0].partition(",")[2]), np.uint8)
    blue, _, red = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[128, 128]
    return "Red." if red > blue else "Blue."


HAMMER = {"object": "hammer"}


def but(defect, reply):
    return lambda request: reply if defect(request) else able(request)


@pytest.fixture
def doctor(tmp_path, capsys):
    def run(*flags, script=able, **server):
        with RecordingServer(script, **server) as model:
            common = ["--atlas", "embedded", "--listen", "127.0.0.1:0", "--state-dir", tmp_path]
            common += ["--vlm-upstream", model.url, "--vlm-model", model.model]
            status = main(["doctor", *map(str, (*common, *flags))])
        assert model.refusals == []
        output = capsys.readouterr().out
        assert status == ("FAIL" in output)
        return output

    return run


def has(output, pattern):
    assert re.search(pattern, output, re.M), output


def test_all_is_well(doctor, tmp_path):
    output = doctor()
    assert "FAIL" not in output and "\x1b" not in output
    for name in ("atlas and executor", "model tools", "model images", "model context"):
        has(output, f"^ok +{name}")
    has(output, "--vlm-mode tools --vlm-images attach")
    assert not list(tmp_path.iterdir()), "it leaves nothing behind"


@pytest.mark.parametrize(
    ("script", "pattern"),
    [
        (but(lambda r: r.tools, "\x1b[2JI would drive."), r"^FAIL model tools .*only said"),
        (but(lambda r: r.tools, Call("drive_to", {"place": "hall"})), r"^FAIL model tools .*hall"),
        (but(lambda r: r.tools, "<tool_call>{}"), r"^FAIL model tools .*parser"),
        (
            but(lambda r: r.results, Fail(400, "Unexpected role 'user' after role 'tool'")),
            r"^FAIL model tools .*vlm.strict_roles",
        ),
        (
            but(lambda r: r.images, "Red."),
            r"^FAIL model images .*blue circle(.|\n)*--vlm-images off",
        ),
        (
            but(lambda r: r.images and r.tools, "A circle."),
            r"^warn model images(.|\n)*--vlm-images ask",
        ),
    ],
    ids=["talks", "wrong call", "text call", "second round", "blind", "distracted"],
)
def test_a_model_with_a_defect(doctor, script, pattern):
    output = doctor(script=script)
    has(output, pattern)
    assert "\x1b" not in output


def test_a_missing_model_and_a_bad_key(doctor):
    missing = Fail(404, "The model `qwen` does not exist.")
    has(doctor("--vlm-model", "qwen", script=lambda _: missing), "^FAIL model .*can be scripted")
    output = doctor("--vlm-api-key", "sk-wrong", api_key="sk-right")
    has(output, r"^FAIL model .*vlm.api_key")
    assert "sk-" not in output


def test_the_other_models_and_speech(doctor):
    with RecordingServer(but(lambda r: r.images, "What?"), transcripts=[""]) as other:
        output = doctor(
            *("--vlm-fallback-upstream", other.url, "--vlm-look-model", "eye"),
            *("--speech-upstream", other.url, "--speech-model", "w"),
            *("--vlm-context-window-tokens", 99999),
        )
    has(output, "^ok +look model images")
    has(output, "^ok +fallback model tools")
    has(output, "^FAIL fallback model images")
    has(output, "^ok +speech")
    has(output, "^FAIL model context .*32768")


def test_one_fault_hides_no_other(doctor, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("rules:\n  - match: '*'\n    denny: true\n")
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        output = doctor(
            *("--policy-file", policy, "--hooks", "no.such:Hook", "--state-dir", policy / "state"),
            *("--listen", f"127.0.0.1:{taken.getsockname()[1]}"),
            *("--atlas", f"127.0.0.1:{closed.getsockname()[1]}"),
            *("--capabilities-file", tmp_path / "none.yaml", "--vlm-upstream", "nowhere"),
        )
    has(output, r"^FAIL policy .*policy.yaml:3.*deny")
    for name in ("hooks", "state", "listen", "atlas", "capabilities file", "model"):
        has(output, f"^FAIL {name}  ")


def test_bad_settings(doctor):
    has(doctor("--vlm-images", "sometimes"), "^FAIL settings .*attach")


async def test_the_providers_of_a_running_atlas(doctor, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as up, socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        async with running_executor("127.0.0.1:0", Access(), tmp_path / "executor") as address:
            atlas = AtlasClient(address, Access(), "test")
            for name, server in (("arm", up), ("leg", down)):
                await atlas.ask("RegisterPrimitive", id=name, namespace=f"robonix/{name}")
                await atlas.ask(
                    "DeclareCapability",
                    provider_id=name,
                    contract_id=f"robonix/{name}/move",
                    transport=Transport.MCP,
                    endpoint=f"http://127.0.0.1:{server.getsockname()[1]}/mcp",
                    params={"mcp": {"input_schema_json": "{}"}},
                )
            await atlas.close()
            policy = tmp_path / "policy.yaml"
            policy.write_text("rules: [{match: '*/amr/*', deny: true}]")
            output = await asyncio.to_thread(doctor, "--atlas", address, "--policy-file", policy)
    has(output, "^ok +executor")
    has(output, "^ok +capability arm/move")
    has(output, "^FAIL capability leg/move .*restart the provider leg")
    has(output, "^FAIL policy .*amr")
