import http.client
import json
import subprocess
import sys

import pytest

from robonix_pilot.model.scripted import Call, Say
from support.scripted import RecordingServer

USER = {"role": "user", "content": "Go."}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "ok"}


def calling(id="a", name="go", arguments="{}"):
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def post(port, body):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("POST", "/v1/chat/completions", json.dumps(body))
    with connection.getresponse() as response:
        answer = response.status, json.load(response)
    connection.close()
    return answer


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"messages": [USER, calling()]}, "without a result"),
        ({"messages": [USER, calling(), USER, RESULT]}, "without a result"),
        ({"messages": [USER, RESULT]}, "no open call"),
        ({"messages": [USER, calling(), RESULT, RESULT]}, "no open call"),
        ({"messages": [USER, calling(), RESULT, calling(), RESULT]}, "twice"),
        ({"messages": [USER, calling(id="")]}, "bad call id"),
        ({"messages": [USER, calling(name="arm.home"), RESULT]}, "bad tool name"),
        ({"messages": [USER, calling(arguments='{"x":'), RESULT]}, "JSON"),
        ({"messages": [USER, calling(arguments='{"x":NaN}'), RESULT]}, "JSON"),
        ({"messages": [USER, calling(arguments={}), RESULT]}, "malformed"),
        ({"messages": [USER, calling(), {**RESULT, "content": []}]}, "must be text"),
        ({"messages": [USER, {"role": "system", "content": "x"}]}, "come first"),
        ({"messages": [USER, USER]}, "alternate"),
        ({"messages": [{"role": "system", "content": "x"}]}, "no user"),
        ({"messages": [USER], "tools": []}, "empty"),
        ({"messages": [USER], "tools": [{"function": {"name": "x" * 65}}]}, "bad tool name"),
    ],
)
def test_it_refuses_what_a_strict_server_would(body, reason):
    with RecordingServer(["unused"]) as server:
        assert post(server.port, body)[0] == 400
    assert reason in server.refusals[0]


def test_the_openai_client_reads_its_streams():
    import openai

    def script(request):
        return Say(f"{request.instruction} {request.results}", Call("go", {"to": "the dock"}))

    with (
        RecordingServer(script) as server,
        openai.OpenAI(base_url=server.url, api_key="k") as api,
        api.chat.completions.stream(model="m", messages=[USER, calling(), RESULT]) as stream,
    ):
        message = stream.get_final_completion().choices[0].message
    assert message.content == "Go. ['ok']"
    assert json.loads(message.tool_calls[0].function.arguments) == {"to": "the dock"}


def test_it_runs_as_a_process(tmp_path):
    script = tmp_path / "replies.json"
    script.write_text(json.dumps([["Going.", {"name": "go"}]]))
    command = [sys.executable, "-m", "robonix_pilot.model.scripted", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = int(process.stdout.readline().split(":")[2].split("/")[0])
            _, answer = post(port, {"messages": [USER]})
            assert answer["choices"][0]["message"]["tool_calls"][0]["function"]["name"] == "go"
            assert post(port, {"messages": [USER]})[0] == 400
        finally:
            process.terminate()
