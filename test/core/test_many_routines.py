"""A file with more routines than a model can be shown, and the short forms of `cron`."""

from datetime import datetime, timezone

import pytest

pytest.importorskip("pydantic_monty")

from robonix_pilot.core import events
from robonix_pilot.settings.errors import ConfigError
from support.engine import CAPABILITIES, bench, call, capability
from support.guarded import parts

SPECIAL = """\
  - {name: water_plants, description: Give the plants water., program: move(metres=-1)}
  - {name: qingjie, description: 打扫厨房的地板, program: move(metres=-2)}
"""


def many(count):
    line = "  - {{name: shelf_{0}, description: Check shelf {0}., program: move(metres={0})}}\n"
    return "".join(map(line.format, range(count))) + SPECIAL


def shown(b):
    return [tool.name for tool in b.model.requests[-1].tools]


@pytest.mark.parametrize(("routines", "capabilities"), [(130, 0), (1000, 0), (30, 105)])
async def test_a_model_is_shown_the_routines_that_suit_its_task(tmp_path, routines, capabilities):
    given = parts(tmp_path, "rules: []", many(routines))
    given["robot"].offered = (*CAPABILITIES, *(capability(f"c{n}") for n in range(capabilities)))
    async with bench(tmp_path, **given) as b:
        for text, name in (("look at shelf 27", "shelf_27"), ("请打扫厨房", "qingjie")):
            b.model.replies.append(call(name))
            assert (await b.submit(text)).succeeded
            assert name in shown(b) and "move" in shown(b) and len(shown(b)) <= 128
        assert "water_plants" not in shown(b) and "find_routines" in shown(b)

        b.model.replies += [call("find_routines", words="watering"), call("water_plants")]
        result = await b.submit("the ficus is dry")
        assert result.succeeded and result.calls[0].detail.startswith("water_plants: Give")
        assert "water_plants" in shown(b)
        assert [arguments["metres"] for _, arguments in b.robot.moves] == [27, -2, -1]


async def test_a_few_routines_are_all_shown(tmp_path):
    async with bench(tmp_path, **parts(tmp_path, "rules: []", many(20))) as b:
        await b.submit("hello")
        assert {"shelf_19", "qingjie"} < set(shown(b)) and "find_routines" not in shown(b)


def with_cron(folder, text):
    return parts(folder, routines=f"  - {{name: a, cron: {text}, timezone: UTC, program: pick()}}")


@pytest.mark.parametrize(
    ("alias", "due"),
    [
        ("@hourly", "2031-05-14T11:00"),
        ("@daily", "2031-05-15T00:00"),
        ("@MIDNIGHT", "2031-05-15T00:00"),
        ("@weekly", "2031-05-18T00:00"),
        ("@monthly", "2031-06-01T00:00"),
        ("@yearly", "2032-01-01T00:00"),
        ("@annually", "2032-01-01T00:00"),
    ],
)
def test_cron_takes_the_usual_short_forms(tmp_path, alias, due):
    (routine,) = with_cron(tmp_path, repr(alias))["routines"]
    wednesday = datetime(2031, 5, 14, 10, 30, tzinfo=timezone.utc).timestamp()
    fires = datetime.fromtimestamp(routine.trigger.next_after(wednesday), timezone.utc)
    assert fires.isoformat().startswith(due)


async def test_reboot_is_the_start_of_the_pilot(tmp_path):
    async with bench(tmp_path, **with_cron(tmp_path, "'@reboot'")) as b:
        await b.until(lambda: b.bodies(events.Finished))
        assert b.robot.moves == [("pick", {})]


@pytest.mark.parametrize(
    ("text", "cause"), [("'@dialy'", "did you mean '@daily'"), ("@daily", "put the text in quotes")]
)
def test_a_wrong_short_form_is_explained(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=f"routines.yaml:2: .*{cause}"):
        with_cron(tmp_path, text)
