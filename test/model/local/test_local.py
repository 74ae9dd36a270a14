"""Finding, converting and serving. All but the last test use a scripted llama-server."""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest

from robonix_pilot.model.local import LocalModelError, NoServerError, serve
from robonix_pilot.model.local.cache import cache_dir
from robonix_pilot.settings.schema import DECLARATIONS

SCRIPTED_SERVER = """\
import http.server, json, os, sys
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
    for name in ("MAMBA_EXE", "CONDA_EXE"):
        monkeypatch.delenv(name, raising=False)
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
        if not psutil.wait_procs([process], 0.1)[1] or process.status() == psutil.STATUS_ZOMBIE:
            return
    process.kill()
    pytest.fail("the server outlived its owner")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([], "holds neither"),
        (["a.gguf", "b.gguf"], "holds 2 models"),
        (["broken.gguf"], "status 1: error: bad magic$"),
        (["model.safetensors"], "cannot convert|needs the Python package"),
    ],
)
def test_bad_weights_get_one_line(installed, files, cause):
    with pytest.raises(LocalModelError, match=cause), serve(print, weights(installed, *files)):
        pass


def test_a_bad_thread_count_is_named(installed, monkeypatch):
    monkeypatch.setenv("ROBONIX_LOCAL_THREADS", "many")
    with pytest.raises(LocalModelError, match="ROBONIX_LOCAL_THREADS"), serve():
        pass


def test_without_an_installer_there_is_no_server(machine):
    with pytest.raises(NoServerError, match="no micromamba"), serve():
        pass


def test_a_failed_install_points_to_its_log(machine):
    program(machine / "conda", "#!/bin/sh\necho no network; exit 1")
    with pytest.raises(NoServerError, match=r"install\.log"), serve():
        pass
    assert (cache_dir() / "install.log").read_text() == "no network\n"


def test_without_the_hub_it_falls_back_saying_so_and_then_gives_up(installed):
    pytest.importorskip("huggingface_hub")
    code = (
        "from robonix_pilot.model.local import *\n"
        "try: serve().__enter__()\n"
        "except NoServerError as error: print(error)"
    )
    empty = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(installed / "hub")}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | empty, text=True
    )
    fallback, refusal = printed.splitlines()
    assert "using the far smaller SmolVLM" in fallback
    assert "cannot be had from Hugging Face" in refusal


async def test_the_real_model_plans_from_its_cached_prompt():
    hub = pytest.importorskip("huggingface_hub")
    from robonix_pilot.core.chat import Request
    from robonix_pilot.core.messages import UserMessage
    from robonix_pilot.model.client import ChatClient
    from robonix_pilot.model.endpoint import Endpoint
    from robonix_pilot.model.local.weights import FALLBACK
    from robonix_pilot.model.plan import StepwisePlanner
    from robonix_pilot.settings.vlm import VlmSettings
    from support.greenhouse import TOOLS

    tensors = hub.try_to_load_from_cache(FALLBACK.repository, "model.safetensors")
    if not (isinstance(tensors, str) and (cache_dir() / "llama.cpp" / ".installed").exists()):
        pytest.skip("the local model is not in the cache: `./run demo` puts it there")
    with serve(print, str(Path(tensors).parent), threads=1) as local:
        client = ChatClient(Endpoint(local.url, local.name), VlmSettings())
        model = StepwisePlanner(client)
        for text in ("Water the basil.", "Water the lettuce."):
            request = Request("", (UserMessage(text),), TOOLS)
            *_, reply = [item async for item in model.propose(request)]
            assert reply.message.text or reply.message.calls
        await client.close()
    assert reply.usage.cached_tokens >= 0.9 * reply.usage.prompt_tokens > 0
