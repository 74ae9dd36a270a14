"""Each installer has its own list of dependencies. These keep the lists in step."""

import configparser
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def parsed(text):
    lines = [line.strip() for line in text.splitlines()]
    return [Requirement(line) for line in lines if line and not line.startswith("#")]


def listed(name):
    return parsed((ROOT / "requirements" / name).read_text())


@pytest.fixture(scope="module")
def claimed():
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    lists = {"": config["options"]["install_requires"], **config["options.extras_require"]}
    return {extra: parsed(text) for extra, text in lists.items()}


def test_the_locks_hold_a_claimed_version_of_everything(claimed):
    locked = {}
    for pin in listed("dev.txt") + listed("ros-jazzy.txt"):
        locked.setdefault(canonicalize_name(pin.name), []).append(next(iter(pin.specifier)).version)
    # PyTorch is too large for every developer's environment.
    for wanted in (one for extra in claimed.keys() - {"detector"} for one in claimed[extra]):
        versions = locked.get(canonicalize_name(wanted.name), [])
        allowed = list(wanted.specifier.filter(versions, prereleases=True))
        assert versions and allowed == versions, f"{wanted}: run ./run exec tools/lock"


def test_a_colcon_workspace_gets_the_same_ranges(claimed):
    assert set(map(str, listed("beside-apt.txt"))) <= set(map(str, claimed[""] + claimed["test"]))
