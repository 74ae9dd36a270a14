"""Seeded fuzzing of the stream assembler."""

import json
import random
from pathlib import Path

import pytest

from robonix_pilot.core.chat import CallClosed, ModelError, TextDelta
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.stream.assembler import Assembler, Expected
from support.model import DONE, delta, event, fragment

ENDPOINT = Endpoint("http://127.0.0.1/v1", "m")
RECORDED = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("streams/*.sse"))]
ODD = [None, True, 0, -1, 1e999, "", "go", "{", "}", "{}", '{"a":1}', "<think>", "\ud800", [], {}]
KEYS = ["id", "index", "name", "arguments", "function", "content", "type", "text", "reasoning"]


def pieces(rng, whole, most):
    cuts = sorted(rng.sample(range(1, len(whole)), min(most, len(whole) - 1)))
    return [whole[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def assemble(rng, data):
    """The reply, or None if it was refused. Any other exception fails the test."""
    reader = Assembler(ENDPOINT, Expected({"go": True, "halt": False}))
    try:
        items = [item for piece in pieces(rng, data, 12) for item in reader.feed(piece)]
        *items, reply = items + list(reader.end())
    except ModelError as error:
        assert str(error).isprintable()  # noqa: PT017
        return None
    closed = [(i.call.name, i.call.arguments) for i in items if isinstance(i, CallClosed)]
    assert closed == [(call.name, call.arguments) for call in reply.message.calls]
    assert reply.message.text or closed
    "".join(i.text for i in items if isinstance(i, TextDelta)).encode()
    return reply


def well_formed_stream(rng):
    """Some calls, in one server's manner, chosen at random."""
    index = rng.choice([lambda n: {"index": n}, lambda n: {"index": 0}, lambda n: {}])
    has_ids, repeats = rng.random() < 0.8, rng.random() < 0.3
    data, calls = b"", []
    for number in range(rng.randint(1, 4)):
        text = "".join(rng.choices('ab {}[]"\\\né🤖', k=rng.randint(0, 12)))
        arguments = json.dumps({"to": text, "n": {"n": number}}, ensure_ascii=rng.random() < 0.5)
        name, head = "go", {"id": f"c{number}" if has_ids else ""}
        if rng.random() < 0.2:
            name, arguments = "halt", '{"n": %d}' % number  # noqa: UP031
        calls.append((name, arguments))
        for at, piece in enumerate([""] * rng.randint(0, 1) + pieces(rng, arguments, number * 3)):
            first = at == 0 or repeats
            data += fragment(
                name if first else None, piece, **index(number), **head if first else {}
            )
            data += b": ping\n\n" * (rng.random() < 0.1)
    return data, calls


@pytest.mark.parametrize("seed", range(4))
def test_any_manner_gives_the_same_calls_and_no_cut_gives_a_reply(seed):
    rng = random.Random(seed)
    for _ in range(250):
        data, calls = well_formed_stream(rng)
        reply = assemble(rng, data + delta(rng.choice(["stop", "tool_calls"])) + DONE)
        assert [(call.name, call.arguments) for call in reply.message.calls] == calls
        assert assemble(rng, data[: rng.randint(2, len(data))]) is None


@pytest.mark.parametrize("seed", range(2))
def test_damaged_recordings(seed):
    rng = random.Random(seed)
    outcomes = set()
    for _ in range(400):
        lines = rng.choice(RECORDED).splitlines(keepends=True)
        for _ in range(rng.randint(0, 3)):
            lines.insert(rng.randrange(len(lines)), rng.choice(lines))
            del lines[rng.randrange(len(lines))]
        data = bytearray(b"".join(lines))
        for _ in range(rng.randint(0, 2)):
            data[rng.randrange(len(data))] = rng.randrange(256)
        outcomes.add(assemble(rng, bytes(data)) is None)
    assert outcomes == {True, False}


def odd(rng, depth=2):
    if not depth or rng.random() < 0.4:
        return rng.choice(ODD)
    value = {key: odd(rng, depth - 1) for key in rng.sample(KEYS, 4)}
    return value if rng.random() < 0.6 else [value, odd(rng, 0)]


@pytest.mark.parametrize("seed", range(4))
def test_values_of_the_wrong_type(seed):
    rng = random.Random(seed)
    makers = [
        lambda: fragment(rng.choice(["go", "halt", None]), odd(rng, 0), id=odd(rng, 0), index=0),
        lambda: fragment(rng.choice(["go", "halt", None]), rng.choice(["", "{}", '{"a":1}'])),
        lambda: delta(tool_calls=odd(rng)),
        lambda: delta(content=odd(rng), reasoning=odd(rng), reasoning_details=odd(rng)),
        lambda: event({"choices": odd(rng), "usage": {"prompt_tokens": odd(rng)}}),
        lambda: event({"error": odd(rng)} if rng.random() < 0.2 else odd(rng)),
    ]
    outcomes = set()
    for _ in range(600):
        data = b"".join(rng.choice(makers)() for _ in range(rng.randint(1, 5)))
        outcomes.add(assemble(rng, data + DONE) is None)
    assert outcomes == {True, False}
