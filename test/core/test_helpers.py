"""Functions that the routines of a file share."""

import pytest

pytest.importorskip("pydantic_monty")

from robonix_pilot.core import events
from robonix_pilot.settings.errors import ConfigError
from support.engine import bench
from support.guarded import parts

FILE = """\
  - {name: round_, arguments: {to: {type: string}}, program: "x = 1\\nthere_and_back(to)"}
  - {name: typo, program: "pick()\\nmisspelt()"}
  - {name: far, program: step(50)}
  - {name: fails, program: broken()}
helpers: |
  import math
  HOME = "dock"

  def step(metres, to=HOME):  # a comment
      move(metres=math.floor(metres), to=to)

  def there_and_back(to):
      step(1.5, to)
      step(2)

  def misspelt():
      pass
      mvoe()

  def broken():
      return 1 / 0
"""
POLICY = "rules: [{match: move, limits: {metres: {max: 9}}}]"


async def test_a_helpers_calls_take_the_path_of_the_routine_that_uses_it(tmp_path):
    async with bench(tmp_path, **parts(tmp_path, POLICY, FILE)) as b:
        assert (await b.submit("", routine="round_", arguments={"to": "hall"})).succeeded
        assert [arguments for _, arguments in b.robot.moves] == [
            {"metres": 1, "to": "hall"},
            {"metres": 2, "to": "dock"},
        ]
        details = {body.record.detail for body in b.bodies(events.CallChanged)}
        assert "line 2 of the helper step: move(metres=math.floor(metres), to=to)" in details
        assert "metres must be at most 9" in (await b.submit("", routine="far")).message
        assert "line 3 of the helper misspelt" in (await b.submit("", routine="typo")).message
        assert "line 2 of the helper broken" in (await b.submit("", routine="fails")).message
        assert len(b.robot.moves) == 2


async def test_they_count_for_the_limit_on_calls(tmp_path):
    async with bench(tmp_path, turn={"max_program_calls": 1}, **parts(tmp_path, POLICY, FILE)) as b:
        result = await b.submit("", routine="round_", arguments={"to": "hall"})
        assert "at most 1 calls" in result.message and len(b.robot.moves) == 1


async def test_a_helper_does_not_take_the_place_of_a_capability(tmp_path):
    file = "  - {name: a, program: pick()}\nhelpers: 'def pick(): move()'"
    async with bench(tmp_path, **parts(tmp_path, POLICY, file)) as b:
        assert "the name of the tool pick" in (await b.submit("", routine="a")).message
        assert not b.robot.moves


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("def b(:\n      pass", ":5: helpers: invalid syntax"),
        ("move()", ":5: helpers: only functions, constants and imports"),
        ("B = move()", ":5: helpers: only functions"),
        ("def b(c=move()): pass", ":5: helpers: only functions"),
        ("B = 1; C = 2", ":5: helpers: give each definition a line"),
        ("def ok(): pass", ":5: helpers: 'ok' is defined twice"),
        ("def a(): pass", ":5: helpers: 'a' is the name of a routine"),
        ("def say(): pass", ":5: helpers: 'say' is the name of a routine or a tool"),
        ("room = 1", ":2: 'room' is the name of a helper"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, code, error):
    routine = "  - {name: a, arguments: {room: {type: string}}, program: ok()}"
    with pytest.raises(ConfigError, match=f"routines.yaml{error}"):
        parts(tmp_path, POLICY, f"{routine}\nhelpers: |\n  def ok(): pass\n  {code}\n")
