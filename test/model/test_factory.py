import dataclasses

import pytest

from robonix_pilot.core.status import Level
from robonix_pilot.model.factory import Models
from robonix_pilot.model.scripted import Say
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.vlm import VlmSettings
from support.model import REQUEST, error_of, reply_of
from support.scripted import Gate, RecordingServer

GOOD = VlmSettings(upstream="http://127.0.0.1:1/v1", model="m", api_key="sk-secret")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"upstream": ""}, "--vlm-upstream"),
        ({"upstream": "localhost:8000"}, "vlm.upstream must be"),
        ({"upstream": "http://localhost:port"}, "vlm.upstream must be"),
        ({"upstream": "http://me:sk-secret@localhost"}, "vlm.api_key"),
        ({"model": ""}, "--vlm-model"),
        ({"api_key": "sk-secret\nx"}, "vlm.api_key"),
        ({"fallback_upstream": "nowhere"}, "vlm.fallback_upstream"),
        ({"options": "temperature=0"}, "JSON object"),
        ({"options": '{"n": 2}'}, "`n`"),
    ],
)
def test_bad_settings(change, words):
    with pytest.raises(ConfigError, match=words) as raised:
        Models(dataclasses.replace(GOOD, **change))
    assert "sk-secret" not in str(raised.value)


def sent(server):
    return [(r.body["model"], r.headers.get("authorization")) for r in server.requests]


async def test_each_role_has_its_model_and_a_key_stays_with_its_server():
    with RecordingServer("ab") as main, RecordingServer("c") as other:
        models = Models(
            dataclasses.replace(
                GOOD, upstream=main.url, look_model="eye", fallback_upstream=other.url
            )
        )
        for model in (models.planner, models.look, models.fallback):
            await reply_of(model)
        await error_of(models.fallback)
        await models.close()
    assert sent(main) == [("m", "Bearer sk-secret"), ("eye", "Bearer sk-secret")]
    assert sent(other)[0] == ("m", None)
    assert [row.level for row in models.health()] == [Level.OK, Level.OK, Level.WARN]


async def test_the_model_and_server_change_while_a_reply_is_under_way():
    gate = Gate()
    with RecordingServer([Say("a", gate, "b"), "c"]) as first, RecordingServer("d") as second:
        settings = dataclasses.replace(GOOD, upstream=first.url)
        models = Models(settings)
        planner = models.planner
        stream = planner.stream(REQUEST)
        await anext(stream)
        models.reconfigure(dataclasses.replace(settings, model="new"))
        with pytest.raises(ConfigError):
            models.reconfigure(dataclasses.replace(settings, upstream="nowhere"))
        await reply_of(planner)
        gate.open()
        assert [item async for item in stream][-1].message.text == "ab"
        models.reconfigure(dataclasses.replace(settings, upstream=second.url))
        await reply_of(planner)
        await models.close()
    assert sent(first)[1] == ("new", "Bearer sk-secret")
    assert sent(second) == [("m", None)]


async def test_warming_finds_a_model_that_is_not_listed():
    with RecordingServer() as server:
        models = Models(dataclasses.replace(GOOD, upstream=server.url))
        models.warm()
        await models.planner.context_window()
        await models.close()
    [row] = models.health()
    assert row.level is Level.WARN and "vlm.model can be scripted" in row.message
