"""A pytest plugin: a test that fails for want of an extra is skipped, with that reason.

So no test has to list what it needs. Only an extra that is not installed can excuse a failure.
"""

import importlib.util
import re
import sys

import pytest

# By module: its extra, and how the product says that it lacks it, as a child process does.
# Extras that the product merely does without are not here, since every test would ask for them.
EXTRAS = {
    "aiohttp": ("web", r"the extra `web`"),
    "anthropic": ("anthropic", r"pip install anthropic"),
    "apprise": ("notify", r"pip install apprise"),
    "cel_expr_python": ("conditions", r"pip install cel-expr-python"),
    "cronsim": ("routines", r"pip install cronsim"),
    "faster_whisper": ("speech", r"or a local Whisper"),
    "gguf": ("local", r"needs gguf"),
    "huggingface_hub": ("local", r"needs huggingface_hub"),
    "mcap": ("mcap", r"pip install mcap"),
    "mcp": ("mcp", r"(the extra|package) `mcp`"),
    "msgpack": ("vla", r"the extra `vla`"),
    "piper": ("voice", r"the extra `voice`"),
    "pydantic_monty": ("routines", r"pip install pydantic-monty"),
    "up_fast_downward": ("goals", r"the extra `goals`"),
    "xllamacpp": ("local", r"there is no llama-server"),
}


class MissingExtras:
    def __init__(self):
        self._absent = [module for module in EXTRAS if not importlib.util.find_spec(module)]
        self._sought = set()

    def find_spec(self, name, _path=None, _target=None):
        """As Python's last finder, it hears of each module that no other has found."""
        self._sought.add(name)

    def pytest_sessionstart(self):
        if self._absent:
            sys.meta_path.append(self)

    def pytest_runtest_logstart(self):
        self._sought.clear()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = (yield).get_result()
        if report.failed and (module := self._lacking(report, call.excinfo)):
            reason = f"Skipped: it needs the extra `{EXTRAS[module][0]}` ({module})"
            report.outcome = "skipped"
            report.longrepr = str(item.path), (item.location[1] or 0) + 1, reason

    def _lacking(self, report, failure):
        told = "\n".join([str(failure and failure.value), *(text for _, text in report.sections)])
        for module in self._absent:
            words = f"{EXTRAS[module][1]}|No module named '{module}'"
            if module in self._sought or re.search(words, told):
                return module
        return None
