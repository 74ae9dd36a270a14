"""Shorthand for model streams, and synthesised speech."""

import contextlib
import json
import shutil
import subprocess

import pytest

from robonix_pilot.core.chat import ModelError, Request, Tool
from robonix_pilot.core.messages import UserMessage
from robonix_pilot.model.client import ChatClient
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.settings.vlm import VlmSettings
from support.scripted import RecordingServer

PROTOCOLS = pytest.mark.parametrize("protocol", ["chat", "responses", "anthropic"])
DONE = b"data: [DONE]\n\n"
TOOLS = (
    Tool("go", "Drive.", {"type": "object", "properties": {"to": {"type": "string"}}}),
    Tool("halt", "Halt.", {"type": "object"}),
)
REQUEST = Request("You drive a robot.", (UserMessage("Go home."),), TOOLS)


def event(value):
    return b"data: %s\n\n" % json.dumps(value).encode()


def delta(finish=None, **fields):
    return event({"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]})


def fragment(name=None, args=None, **fields):
    function = {k: v for k, v in {"name": name, "arguments": args}.items() if v is not None}
    return delta(tool_calls=[{**fields, "function": function}])


@contextlib.asynccontextmanager
async def connected(*script, key="", protocol="chat", **settings):
    pytest.importorskip("anthropic" if protocol == "anthropic" else "openai")
    with RecordingServer(script) as server:
        client = ChatClient(
            Endpoint(server.url, server.model, key, protocol=protocol), VlmSettings(**settings)
        )
        try:
            yield client, server
        finally:
            await client.close()


async def reply_of(model, request=REQUEST):
    return [item async for item in model.stream(request)][-1]


async def error_of(model, request=REQUEST):
    with pytest.raises(ModelError) as raised:
        await reply_of(model, request)
    assert str(raised.value).isprintable()
    return raised.value


def speak(text, folder):
    """A WAV of the text, at 22,050 Hz."""
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    path = folder / "spoken.wav"
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", path, text], check=True)
    return path.read_bytes()


def whisper_tiny():
    """The real model's name, once it is known to be within reach."""
    pytest.importorskip("faster_whisper")
    pytest.importorskip("safetensors")
    hub = pytest.importorskip("huggingface_hub")
    name = "openai/whisper-tiny"
    if not isinstance(hub.try_to_load_from_cache(name, "model.safetensors"), str):
        try:
            hub.get_hf_file_metadata(hub.hf_hub_url(name, "model.safetensors"), timeout=10)
        except Exception as error:  # noqa: BLE001 - differs between versions of the hub's client
            pytest.skip(f"{name} cannot be downloaded: {type(error).__name__}")
    return name
