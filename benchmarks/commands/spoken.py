"""Commands of HuRIC. The folder has `commands.jsonl` with their calls, and `robot.json`."""

import json

from benchmarks.commands.parts import part_of
from benchmarks.goals.runs import engine
from robonix_pilot.core.text import words_of
from robonix_pilot.evaluation.dry_run import DONE, from_tools

ON_THE_WAY = ("go_to", "search_for", "pick_up")


class Listener:
    """A robot that only notes its calls."""

    def __init__(self, task):
        self._task, self._calls = task, []

    def answer(self, call):
        self._calls.append(call)
        return DONE

    def score(self):
        wanted, said = list(self._task["calls"]), words_of(self._task["instruction"])
        if not self._calls:
            return "nothing" if wanted else "right"
        for call in self._calls:
            words = [word for value in call.arguments.values() for word in words_of(str(value))]
            if wanted and _fits(call, *wanted[0], said):
                del wanted[0]
            elif not (wanted and call.name in ON_THE_WAY and set(words) <= set(said)):
                return "wrong"
        return "wrong" if wanted else "right"


def _fits(call, name, arguments, said):
    if (name, call.name) == ("pick_up", "deliver") and "get" in said:
        name, arguments = "deliver", {**arguments, "to": "me"}
    return call.name == name and all(
        set(words_of(str(value))) <= set(words_of(str(call.arguments.get(key))))
        for key, value in arguments.items()
    )


async def measure(options, results):
    lines = (options.data / "commands.jsonl").read_text().splitlines()
    tasks = [task for task in map(json.loads, lines) if part_of(task["id"]) == options.part]
    offered = from_tools(json.loads((options.data / "robot.json").read_text()))
    async with engine(options, "", offered, Listener(tasks[0])) as made:
        for task in results.to_do(tasks):
            results.add(await made.run(task, Listener(task)))
    print(f"never moving is right in {sum(not task['calls'] for task in tasks)} of {len(tasks)}")
