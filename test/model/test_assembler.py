"""Streams as real servers write them. Those in streams/ were recorded from llama-server."""

import json
from pathlib import Path

import pytest

from robonix_pilot.core.chat import CallClosed, Fault, ModelError, TextDelta, Usage
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.stream.assembler import Assembler, Expected
from robonix_pilot.model.stream.text import Start
from support.model import DONE, delta, event, fragment

STREAMS = Path(__file__).parent / "streams"
END = delta("tool_calls") + DONE
STOP = delta("stop") + DONE
DOCK, HALL = '{"to":"dock"}', '{"to":"hall"}'
GO = fragment("go", DOCK, index=0, id="a")


def assembler(**expected):
    tools = {"go": True, "go_home": False, "halt": False}
    return Assembler(Endpoint("http://127.0.0.1/v1", "m"), Expected(tools, **expected))


def read(*parts, **expected):
    """The reply and the streamed text, having checked that cutting the bytes changes neither."""
    data, outcomes = b"".join(parts), []
    for size in (len(data) or 1, 1):
        reader = assembler(**expected)
        items = [i for at in range(0, len(data), size) for i in reader.feed(data[at : at + size])]
        *items, reply = items + list(reader.end())
        closed = [(i.call.name, i.call.arguments) for i in items if isinstance(i, CallClosed)]
        assert closed == calls(reply)
        outcomes.append((reply, "".join(i.text for i in items if isinstance(i, TextDelta))))
    assert outcomes[0] == outcomes[1]
    return outcomes[0]


def calls(reply):
    return [(call.name, call.arguments) for call in reply.message.calls]


def failure(*parts, **expected):
    with pytest.raises(ModelError) as raised:
        read(*parts, **expected)
    return raised.value


def letters(text):
    return b"".join(delta(content=letter) for letter in text)


def test_recorded_text():
    reply, shown = read((STREAMS / "text.sse").read_bytes())
    assert reply.message.text == shown.strip() != ""
    assert not reply.message.calls


def test_recorded_call():
    reply, _ = read((STREAMS / "one_tool_call.sse").read_bytes())
    [call] = reply.message.calls
    assert (call.name, list(json.loads(call.arguments))) == ("navigate_to", ["place"])
    assert reply.usage == Usage(640, 33, 4)


def test_recorded_calls():
    reply, _ = read((STREAMS / "several_tool_calls.sse").read_bytes())
    assert len({call.id for call in reply.message.calls if json.loads(call.arguments)}) == 2


def test_recorded_cut():
    assert failure((STREAMS / "cut_mid_call.sse").read_bytes()).fault is Fault.TRUNCATED


TWO_CALLS = {
    "every index is 0": [GO, fragment("go", HALL, index=0, id="b")],
    "no index": [fragment("go", DOCK, id="a"), fragment("go", HALL, id="b")],
    "no index and empty ids": [fragment("go", DOCK, id=""), fragment("go", HALL, id="")],
    "one id for both": [GO, fragment("go", HALL, index=1, id="a")],
    "one id and one index": [GO, fragment("go", "", index=0, id="a"), fragment(args=HALL, index=0)],
    "from 1": [fragment("go", DOCK, index=1, id="a"), fragment("go", HALL, index=2, id="b")],
    "interleaved": [
        fragment("go", "", index=0, id="a"),
        fragment("go", "", index=1, id="b"),
        fragment(args=HALL, index=1),
        fragment(args=DOCK, index=0),
    ],
}


@pytest.mark.parametrize("parts", TWO_CALLS.values(), ids=TWO_CALLS)
def test_two_calls_stay_two(parts):
    assert calls(read(*parts, END)[0]) == [("go", DOCK), ("go", HALL)]


HEAD, TAIL = fragment("go", DOCK[:5], index=0, id="a"), DOCK[5:]
ONE_CALL = {
    "id and name on every piece": [HEAD, fragment("go", TAIL, index=0, id="a")],
    "nulls and blanks": [HEAD, fragment("", TAIL, index=0, id=None, type=None)],
    "a new id on every piece": [HEAD, fragment(args=TAIL, index=0, id="b")],
    "a new index on every piece": [HEAD, fragment(args=TAIL, index=1)],
    "the name last": [fragment(args=DOCK, index=0, id="a"), fragment("go", index=0)],
    "the name in pieces": [fragment("g", index=0, id="a"), fragment("o", DOCK, index=0)],
    "repeated whole": [HEAD, fragment(args=TAIL, index=0), GO],
    "arguments repeated": [GO, fragment(args=DOCK, index=0)],
    "the name repeated": [GO, fragment("go", "", index=0)],
    "a placeholder first": [fragment("go", "{}", index=0, id="a"), fragment(args=DOCK, index=0)],
    "a spare brace": [GO, fragment(args="}", index=0)],
    "cumulative": [HEAD, fragment(args=DOCK[:8], index=0), fragment(args=DOCK, index=0)],
    "function_call": [delta(function_call={"name": "go", "arguments": DOCK})],
    "an empty entry": [GO, delta(tool_calls=[{"index": 1, "function": {}}]), delta(tool_calls=[])],
    "a tag leaked": [delta(content="<tool_call>"), GO],
}


@pytest.mark.parametrize("parts", ONE_CALL.values(), ids=ONE_CALL)
@pytest.mark.parametrize("end", [END, STOP, DONE, delta("STOP")], ids=range(4))
def test_one_call_stays_one(parts, end):
    reply, shown = read(*parts, end)
    assert (calls(reply), shown) == ([("go", DOCK)], "")


def test_the_same_call_twice_is_kept_where_it_cannot_be_a_repeat():
    assert len(calls(read(GO, fragment("go", DOCK, index=1, id="b"), END)[0])) == 2
    assert len(calls(read(fragment("go", DOCK), fragment("go", DOCK), END)[0])) == 2


@pytest.mark.parametrize(
    ("sent", "kept"), [({"x": 1}, '{"x": 1}'), ("", "{}"), (None, "{}"), ("{x:1}", "{x:1}")]
)
def test_arguments_become_text_and_are_never_mended(sent, kept):
    reply, _ = read(fragment("go", sent, id=""), fragment("halt", "", id=""), END)
    assert calls(reply) == [("go", kept), ("halt", "{}")]


def test_a_call_closes_with_its_last_brace():
    reader = assembler()
    assert not list(reader.feed(fragment("go", r'{"to":"}\"}\\","a":{}', index=0, id="a")))
    [closed] = reader.feed(fragment(args="}", index=0))
    assert json.loads(closed.call.arguments) == {"to": '}"}\\', "a": {}}
    assert list(reader.feed(fragment("halt", "{}", index=1, id="b")))
    assert not list(reader.feed(fragment("go", "{}", index=2, id="c"))), "it may have been cut"


def usage(prompt, completion):
    counts = {"prompt_tokens": prompt, "completion_tokens": completion}
    return event({"choices": None, "usage": counts})


FAILURES = {
    "cut, called tool_calls": ([fragment("go", '{"m":1', id="a"), END], Fault.TRUNCATED),
    "cut to {}": ([fragment("go", "{}", id="a"), usage(9, 50), END], Fault.TRUNCATED),
    "length": ([GO, delta("length"), STOP], Fault.TRUNCATED),
    "window full": ([GO, delta("length"), usage(990, 10), DONE], Fault.OVERFLOW),
    "filtered": ([GO, delta("content_filter"), DONE], Fault.REFUSED),
    "aborted": ([GO, delta("abort"), DONE], Fault.TRANSIENT),
    "no ending": ([GO], Fault.TRANSIENT),
    "half an event": ([GO, END[:30]], Fault.TRANSIENT),
    "a broken event": ([HEAD, b"data: {oops\n\n", END], Fault.TRANSIENT),
    "an error": ([GO, event({"error": {"code": 502, "message": "x"}}), DONE], Fault.TRANSIENT),
    "a late error": ([GO, delta("stop"), event({"error": "x"}), DONE], Fault.TRANSIENT),
    "an error field": ([GO, b'error: {"code":400,"message":"x"}\n\n', DONE], Fault.PERMANENT),
    "an error event": ([GO, b"event: error\ndata: it broke\n\n", DONE], Fault.TRANSIENT),
    "old vLLM": ([GO, event({"object": "error", "code": 400}), DONE], Fault.PERMANENT),
    "two objects": ([GO, fragment(args=HALL, index=0), END], Fault.TRANSIENT),
    "no name": ([fragment(args=DOCK, id="a"), END], Fault.TRANSIENT),
    "only reasoning": ([delta(reasoning_content="Let me see"), STOP], Fault.EMPTY),
    "only thinking": ([delta(content="<think>Let me see"), STOP], Fault.EMPTY),
    "only blanks": ([delta(content=" \n"), STOP], Fault.EMPTY),
    "no deltas": ([STOP], Fault.EMPTY),
    "no bytes": ([], Fault.TRANSIENT),
    "a web page": ([b"<html>\n<b>Hello</b>"], Fault.PERMANENT),
    "endless text": ([delta(content="la " * 400)], Fault.TRUNCATED),
    "endless reasoning": ([delta(reasoning="hm " * 400)], Fault.TRUNCATED),
    "an endless line": ([b"data: " + b"x" * 80_000], Fault.TRUNCATED),
}


@pytest.mark.parametrize(("parts", "fault"), FAILURES.values(), ids=FAILURES)
def test_a_bad_reply_is_never_a_reply(parts, fault):
    assert failure(*parts, max_tokens=50, context_window=1000, max_chars=1000).fault is fault


HELLO = delta(content="Grüß\u2028 你") + STOP
FRAMINGS = {
    "CRLF": HELLO.replace(b"\n", b"\r\n"),
    "CR": HELLO.replace(b"\n", b"\r"),
    "no blank lines": HELLO.replace(b"\n\n", b"\n"),
    "no space": HELLO.replace(b"data: ", b"data:"),
    "no last newline": HELLO.rstrip(),
    "BOM and comments": b"\xef\xbb\xbf: ping\n\nid: 1\nevent: message\n" + HELLO,
    "several data lines": HELLO.replace(b'"delta"', b'\r\ndata: "delta"'),
    "raw UTF-8": HELLO.replace(rb"\u2028 \u4f60", "\u2028 你".encode()),
    "junk after the end": HELLO + b"data: {oops\n\n",
    "content in parts": delta(
        content=[{"type": "thinking", "thinking": "no"}, {"type": "text", "text": "Grüß\u2028 你"}]
    )
    + STOP,
    "not streamed": json.dumps(
        {"choices": [{"message": {"content": "Grüß\u2028 你"}, "finish_reason": "stop"}]}, indent=1
    ).encode(),
}


@pytest.mark.parametrize("data", FRAMINGS.values(), ids=FRAMINGS)
def test_framing(data):
    assert read(data)[0].message.text == "Grüß\u2028 你"


@pytest.mark.parametrize(
    ("written", "start", "said"),
    [
        ("<think>Left? {x} <tool_call></think>\n\nRight.", Start.SPEAKING, "Right."),
        ("[THINK]Left?[/THINK]Right.", Start.SPEAKING, "Right."),
        ("Left?</think>Right.", Start.THINKING, "Right."),
        ("Left? {x}</think>Right.", Start.UNSURE, "Right."),
        ("Right.", Start.UNSURE, "Right."),
        ("1 < 2 [ok] `a` {b} <thin", Start.SPEAKING, "1 < 2 [ok] `a` {b} <thin"),
        ('It is {"name": "Bo"}', Start.SPEAKING, 'It is {"name": "Bo"}'),
        ("a\ud83e\udd16b\ud83ec", Start.SPEAKING, "a🤖b\ufffdc"),
        ("`" * 200 + "a", Start.SPEAKING, "`" * 200 + "a"),
    ],
    ids=range(9),
)
def test_only_speech_is_shown(written, start, said):
    for stream in (letters(written), delta(content=written)):
        reply, shown = read(stream, STOP, start=start)
        assert reply.message.text == shown == said


def test_a_reasoning_field_means_that_the_text_is_speech():
    _, shown = read(delta(reasoning="Left?"), letters("Right."), STOP, start=Start.THINKING)
    assert shown == "Right."


@pytest.mark.parametrize(
    "written",
    [
        '<tool_call>{"name":"go","arguments":{}}</tool_call>',
        "<function=go><parameter=to>dock</parameter></function>",
        '[TOOL_CALLS]go{"to":"dock"}',
        '{"name": "go", "parameters": {}}',
        '```json\n[{"name": "go", "arguments": {}}]\n```',
    ],
)
def test_a_call_written_as_text_is_reported_and_not_spoken(written):
    reader = assembler()
    assert "".join(item.text for item in reader.feed(letters("Ok. " + written) + STOP)) == "Ok. "
    with pytest.raises(ModelError, match=r"as text.*parser"):
        list(reader.end())


def test_a_call_written_as_text_is_not_the_end_of_a_task():
    assert "as text" in str(failure(letters('[go(to="dock")]'), STOP))
    assert "as text" in str(failure(letters("```tool_code\nhalt()\n```"), STOP))
    assert "as text" in str(failure(letters('<tool_call>{"name":"halt"}'), GO, END))


def test_reasoning_is_kept_under_its_own_names():
    signature = {"google": {"thought_signature": "c2ln"}}
    block = {"type": "reasoning.text", "index": 0}
    reply, shown = read(
        delta(reasoning="Let ", reasoning_details=[{**block, "text": "Let "}]),
        delta(reasoning="me", reasoning_details=[{**block, "text": "me", "signature": "s"}]),
        GO,
        delta(tool_calls=[{"extra_content": signature}]),
        END,
    )
    assert shown == ""
    assert reply.message.calls[0].extras == {"extra_content": signature}
    assert reply.message.extras == {
        "reasoning": "Let me",
        "reasoning_details": [{**block, "text": "Let me", "signature": "s"}],
    }
