import json
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from robonix_pilot.core.chat import Fault
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.faults import classify

ENDPOINT = Endpoint("http://127.0.0.1:1/v1?key=query-secret", "m", "sk-secret")


def recorded(name):
    return json.loads((Path(__file__).parent / "streams" / f"error_{name}.json").read_bytes())


@pytest.mark.parametrize(
    ("status", "body", "window"),
    [
        (400, recorded("context_overflow"), 2048),
        (500, {"error": {"type": "exceed_context_size_error"}}, 0),
        (400, {"error": {"code": "context_length_exceeded"}}, 0),
        (400, {"message": "This model's maximum context length is 16384 tokens."}, 16384),
        (400, "The prompt (length 9) is longer than the maximum model length of 4096.", 4096),
        (400, "Input prompt (2664 tokens) is too long and exceeds limit of 2048", 0),
        (200, {"error": "the model is loaded with context length of only 4096 tokens"}, 4096),
        (500, "Context size has been exceeded.", 0),
        (413, "<html>Too large</html>", 0),
    ],
)
def test_overflow_in_every_shape(status, body, window):
    error = classify(ENDPOINT, status, body)
    assert (error.fault, error.context_window) == (Fault.OVERFLOW, window)


@pytest.mark.parametrize(
    ("status", "body", "fix"),
    [
        (500, recorded("image_to_text_model"), "vlm.images"),
        (429, {"error": {"code": "insufficient_quota"}}, "credit"),
        (401, "", "vlm.api_key"),
        (400, [{"error": {"message": "Please pass a valid API key"}}], "vlm.api_key"),
        (404, {"error": {"message": 'model "x" not found, try pulling it first'}}, "vlm.model"),
        (404, {"message": "The model `x` does not exist."}, "vlm.model"),
        (404, "404 page not found", "vlm.upstream"),
        (200, {"error": "Unexpected endpoint or method."}, "vlm.upstream"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', "vlm.mode"),
        (500, "tools param requires --jinja flag", "vlm.mode"),
        (400, "At most 1 image(s) may be provided in one request.", "turn.max_images"),
        (400, "Unexpected role 'user' after role 'tool'", "vlm.strict_roles"),
        (400, {"error": {"param": "max_tokens", "code": "unsupported_parameter"}}, "vlm.options"),
    ],
)
def test_a_permanent_fault_names_its_fix(status, body, fix):
    error = classify(ENDPOINT, status, body)
    assert error.fault is Fault.PERMANENT and fix in str(error)


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 529])
def test_passing_faults(status):
    assert classify(ENDPOINT, status, {"error": "Loading model"}).fault is Fault.TRANSIENT


def test_retry_after():
    def wait(headers):
        return classify(ENDPOINT, 429, "", headers).retry_after_s

    assert wait({"retry-after": "2"}) == 2
    assert wait({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert 3000 < wait({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert [wait({"retry-after": text}) for text in ("soon", "nan", "-1")] == [None, None, 0]


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_a_message_is_one_short_line_without_secrets(status):
    words = "Bearer sk-secret\n\x1b[2J ?key=query-secret " + "x" * 5000
    message = str(classify(ENDPOINT, status, {"error": {"message": words}}))
    assert "secret" not in message and message.isprintable() and len(message) < 500
