"""The suite's own rule for tests that lack an extra, in a real run of pytest."""

import os
import subprocess
import sys
from pathlib import Path

CONFTEST = """
from support import extras

extras.EXTRAS = {"absent_module": ("absent", "needs the absent"), "json": ("json", "needs json")}

def pytest_configure(config):
    config.pluginmanager.register(extras.MissingExtras())
"""
TESTS = """
import importlib.util

def test_seeks_it():
    assert importlib.util.find_spec("absent_module")

def test_is_told_by_a_child():
    raise AssertionError("the pilot needs the absent extra")

def test_fails_by_itself():
    raise AssertionError("it needs json")

def test_does_without():
    assert not importlib.util.find_spec("absent_module")
"""


def test_only_a_failure_for_want_of_an_absent_extra_is_a_skip(tmp_path):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_some.py").write_text(TESTS)
    env = {"PYTHONPATH": str(Path(__file__).parents[1]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-rs"]
    ran = subprocess.run(
        command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
    )
    assert "1 failed, 1 passed, 2 skipped" in ran.stdout, ran.stdout + ran.stderr
    assert "it needs the extra `absent`" in ran.stdout
