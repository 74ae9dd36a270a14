"""Runs a solver as a command. Fast Downward is under the GPL, and must never be imported."""

from __future__ import annotations

import asyncio
import importlib.util
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from robonix_pilot.children import Child
from robonix_pilot.core.planner import GoalError
from robonix_pilot.core.waits import within
from robonix_pilot.planners.goals.grounding import Operator
from robonix_pilot.planners.goals.problem import Problem
from robonix_pilot.planners.goals.problem_text import STEP, ProblemText
from robonix_pilot.settings.errors import ConfigError

NO_SOLVER = "goals need a solver: install the extra `goals`, or name a command with --solver"
_FILES = {"{domain}": "domain.pddl", "{problem}": "problem.pddl", "{plan}": "plan"}
_PLAN_FILES = ("plan*", "sas_plan*", "*.soln")
_STEP = re.compile(rf"\(\s*{STEP}(\d{{1,9}})\s*\)", re.IGNORECASE)
_SAYS_NO_PLAN = re.compile(r"unsolvable|no (solution|plan)", re.IGNORECASE)
_FOUND_NO_PLAN = (10, 11, 12)  # Fast Downward's exit statuses
_MAX_OUTPUT_BYTES = 1_000_000
# Any plan first. Then cheaper ones, for a moment.
_SEARCH = (
    "let(h,ff(),iterated([lazy_greedy([h],preferred=[h]),"
    "eager_wastar([h],preferred=[h],w=2,max_time=0.1),"
    "eager_wastar([h],w=1,max_time=0.1)]))"
)


class Solver:
    def __init__(self, command: str, timeout_s: float) -> None:
        """With no command it is Fast Downward. Raises ConfigError."""
        self._timeout_s = timeout_s
        try:
            self._command = [_anchored(word) for word in shlex.split(command)] or _fast_downward()
        except ValueError as error:
            raise ConfigError(f"solver is no command line: {str(error).lower()}") from None

    def why_missing(self) -> str:
        if not self._command:
            return NO_SOLVER
        found = shutil.which(self._command[0])
        return "" if found else f"the solver {self._command[0]!r:.200} is not installed"

    async def solve(self, problem: Problem, operators: Sequence[Operator]) -> list[Operator] | None:
        """None if there is no plan. Raises GoalError."""
        if cause := self.why_missing():
            raise GoalError(cause)
        if not operators:
            return None
        text = await asyncio.to_thread(ProblemText, problem, operators)
        try:
            with tempfile.TemporaryDirectory(
                prefix="robonix-solver-", ignore_cleanup_errors=True
            ) as folder:
                _write(text, Path(folder))
                indices = await self._run(Path(folder))
        except OSError as error:
            raise GoalError(f"the solver cannot be run: {error}") from None
        if indices is None:
            return None
        plan = [operators[index] for index in indices if index < len(operators)]
        if not problem.is_solved_by(plan):
            raise GoalError("the solver has answered with a plan that does not reach the goal")
        return await asyncio.to_thread(problem.without_needless_steps, plan)

    async def _run(self, folder: Path) -> list[int] | None:
        log = folder / "output"
        with log.open("wb") as output:
            child = Child(self._arguments(), cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        try:
            status = await within(self._timeout_s, child.wait())
        except TimeoutError:
            cause = f"the solver has found no plan in {self._timeout_s:g} s (solver_timeout_s)"
            raise GoalError(cause) from None
        finally:
            child.kill()
        said = _end_of(log)
        if indices := _STEP.findall(_last_plan(folder) or (said if status == 0 else "")):
            return list(map(int, indices))
        if status in _FOUND_NO_PLAN or (status in (0, 1) and _SAYS_NO_PLAN.search(said)):
            return None
        last = said.strip().rpartition("\n")[2]
        raise GoalError(f"the solver has ended with {child.fate}, and no plan. {last:.200}".strip())

    def _arguments(self) -> list[str]:
        program, *words = self._command
        if not any("{problem}" in word for word in words):
            words += ["{domain}", "{problem}"]
        for placeholder, name in _FILES.items():
            words = [word.replace(placeholder, name) for word in words]
        return [str(Path(shutil.which(program) or program).absolute()), *words]


def _anchored(word: str) -> str:
    """The solver runs in a folder of its own, where a relative path would lead nowhere."""
    with suppress(OSError):
        if Path(word).is_file():
            return str(Path(word).absolute())
    return word


def has_fast_downward() -> bool:
    return bool(_fast_downward())


def _fast_downward() -> list[str]:
    package = importlib.util.find_spec("up_fast_downward")  # which finds it, and does not import it
    if package is None or package.origin is None:
        return []
    driver = Path(package.origin).with_name("downward") / "fast-downward.py"
    return [
        *(sys.executable, str(driver), "--plan-file", "{plan}", "{domain}", "{problem}"),
        *("--translate-options", "--invariant-generation-max-candidates", "0"),
        *("--search-options", "--search", _SEARCH),
    ]


def _write(text: ProblemText, folder: Path) -> None:
    (folder / _FILES["{domain}"]).write_text(text.domain)
    (folder / _FILES["{problem}"]).write_text(text.problem)


def _last_plan(folder: Path) -> str:
    """A solver that improves on its plans numbers them."""
    plans = [path for pattern in _PLAN_FILES for path in folder.glob(pattern)]
    return _end_of(max(plans, key=lambda path: (len(path.name), path.name))) if plans else ""


def _end_of(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _MAX_OUTPUT_BYTES))
        return file.read().decode(errors="replace")
