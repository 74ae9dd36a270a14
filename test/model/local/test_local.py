"""Finding, converting and serving. The llama-server here is scripted."""

import hashlib
import json
import os
import subprocess
import sys
import urllib.request

import psutil
import pytest

from robonix_pilot.model.local import LocalModelError, serve
from robonix_pilot.model.local.kept_prompts import keeping_prompts
from robonix_pilot.model.local.weights import check_download, published
from robonix_pilot.settings.schema import DECLARATIONS
from support.process import Process, alive

SCRIPTED_SERVER = """\
import http.server, json, os, sys
if "--list-devices" in sys.argv:
    sys.exit(print("Available devices:\\n" + os.environ.get("DEVICES", "  (none)")))
model, port = (sys.argv[sys.argv.index(flag) + 1] for flag in ("--model", "--port"))
if "broken" in model:
    sys.exit("loading\\nerror: bad magic\\nexiting")
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        caps = {"supports_tools": "plain" not in model}
        self.wfile.write(json.dumps({"chat_template_caps": caps, "pid": os.getpid()}).encode())
http.server.HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
"""


def program(path, text):
    path.write_text(text)
    path.chmod(0o755)


def server_process(url):
    with urllib.request.urlopen(url, timeout=30) as response:
        return psutil.Process(json.load(response)["pid"])


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A folder that is the whole PATH, and holds the cache."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path


@pytest.fixture
def installed(machine):
    program(machine / "llama-server", f"#!{sys.executable}\n{SCRIPTED_SERVER}")
    return machine


def weights(folder, *names):
    for name in names:
        (folder / name).touch()
    return str(folder)


@pytest.mark.parametrize(
    ("files", "mode", "images"),
    [(["able.gguf", "mmproj-able.gguf"], "tools", "ask"), (["plain.gguf"], "plan", "off")],
)
def test_settings_suit_the_model_and_the_server_ends_with_the_block(installed, files, mode, images):
    with serve(print, weights(installed, *files)) as local:
        process = server_process(local.url)
    assert not process.is_running()
    assert (local.settings["vlm.mode"], local.settings["vlm.images"]) == (mode, images)
    assert local.settings.keys() <= DECLARATIONS.keys()


def test_the_server_dies_with_a_killed_owner(installed):
    code = (
        "import sys; from robonix_pilot.model.local import serve\n"
        "with serve(len, sys.argv[1]) as local: print(local.url, flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", code, weights(installed, "able.gguf")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        process = server_process(owner.stdout.readline().decode().strip())
        owner.kill()
    for _ in range(300):
        if not psutil.wait_procs([process], 0.1)[1] or not alive(process):
            return
    process.kill()
    pytest.fail("the server outlived its owner")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([], "holds neither"),
        (["a.gguf", "b.gguf"], "holds 2 models"),
        (["broken.gguf"], "status 1: error: bad magic$"),
        (["model.safetensors"], "cannot convert|the extra `local`"),
    ],
)
def test_bad_weights_get_one_line(installed, files, cause):
    with pytest.raises(LocalModelError, match=cause), serve(print, weights(installed, *files)):
        pass


@pytest.mark.parametrize(
    ("listed", "device", "batch"),
    [
        ("  BLAS: OpenBLAS (0 MiB, 0 MiB free)", "the CPU", "32"),
        ("  CUDA0: Orin (nvgpu) (7620 MiB, 5212 MiB free)", "CUDA0: Orin (nvgpu)", "512"),
    ],
)
def test_a_named_server_is_run_as_suits_its_device(machine, monkeypatch, listed, device, batch):
    program(machine / "own-build", f"#!{sys.executable}\n{SCRIPTED_SERVER}")
    monkeypatch.setenv("ROBONIX_LOCAL_SERVER", str(machine / "own-build"))
    monkeypatch.setenv("DEVICES", listed)
    said = []
    with serve(said.append, weights(machine, "able.gguf")) as local:
        command = server_process(local.url).cmdline()
    assert said == [f"Starting able on {device}"]
    assert command[command.index("--batch-size") + 1] == batch


def test_a_named_server_that_is_missing_is_not_replaced(installed, monkeypatch):
    monkeypatch.setenv("ROBONIX_LOCAL_SERVER", "/no/such/server")
    with pytest.raises(LocalModelError, match="ROBONIX_LOCAL_SERVER names"), serve():
        pass


def test_any_file_on_the_hub_can_be_named(installed):
    model = published("hf:maker/Model-GGUF/q4/Model-Q4_0.gguf")
    assert (model.name, model.repository) == ("Model-Q4_0", "maker/Model-GGUF")
    assert model.files == ("q4/Model-Q4_0.gguf",)
    with pytest.raises(LocalModelError, match="must be hf:OWNER"), serve(print, "hf:a/b/../c.gguf"):
        pass


def test_saved_prompts_are_restored_oldest_first_and_pruned(tmp_path):
    for age in range(12):
        (tmp_path / f"{age}.prompt").touch()
        os.utime(tmp_path / f"{age}.prompt", (100 - age, 100 - age))
    asked = []
    with keeping_prompts(lambda _, body: asked.append(body), tmp_path, print):
        restored = [body["filename"] for body in asked if body and "filename" in body]
    assert restored == [f"{age}.prompt" for age in reversed(range(10))]
    assert sorted(file.name for file in tmp_path.iterdir()) == sorted(restored)


def test_a_bad_thread_count_is_named(installed, monkeypatch):
    monkeypatch.setenv("ROBONIX_LOCAL_THREADS", "many")
    with pytest.raises(LocalModelError, match="ROBONIX_LOCAL_THREADS"), serve():
        pass


def test_a_damaged_download_is_deleted(tmp_path):
    blob = tmp_path / hashlib.sha256(b"weights").hexdigest()
    blob.write_bytes(b"weights")
    check_download(blob, tmp_path)
    blob.write_bytes(b"weigh")
    os.utime(blob, (1, 1))
    with pytest.raises(LocalModelError, match="damaged"):
        check_download(blob, tmp_path)
    assert not blob.exists()


def test_without_the_hub_it_says_so(installed):
    pytest.importorskip("huggingface_hub")
    empty = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(installed / "hub")}
    command = Process("model", "serve", env=empty)
    assert command.wait() == 2
    assert "SmolLM3-3B cannot be had from Hugging Face" in command.log


def test_the_command_prints_its_address_and_ends_on_a_signal(installed):
    command = Process("model", "serve", "--model", weights(installed, "able.gguf"))
    process = server_process(command.wait_for_log(r"(?m)^ready (http\S+)")[1])
    assert (command.close(), process.is_running()) == (0, False)
