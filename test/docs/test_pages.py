"""The manual's links, commands, YAML and Python, checked against the product."""

import argparse
import asyncio
import re
import shlex

import pytest

from robonix_pilot.client import Client
from robonix_pilot.core.calls import Call, CallState
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.routines.file import load_routines
from robonix_pilot.evaluation.sentences import load_sentences
from robonix_pilot.evaluation.suite import load_suite
from robonix_pilot.executor.capabilities_file import load_capabilities
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.planners.goals.file import load_world
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.flags import add_flags
from robonix_pilot.settings.load import load
from robonix_pilot.settings.schema import DECLARATIONS
from support.commands import ROOT, launch_arguments, unknown_arguments
from support.engine import call
from support.guarded import parts
from support.terminal import pilot_in

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")
GROUPS = "|".join({name.partition(".")[0] for name in DECLARATIONS if "." in name})


def blocks(*languages):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (language, text) in enumerate(FENCE.findall(page.read_text()))
        if language in languages
    ]


def commands(start):
    lines = [
        shlex.split(line, comments=True)
        for block in blocks("sh", "bash")
        for line in block.values[0].replace("\\\n", " ").splitlines()
    ]
    found = []
    for words in lines:
        words = words[: next((i for i, w in enumerate(words) if w in ("|", ">", "&&")), None)]
        if words[:2] == ["./run", "demo"]:
            words = ["robonix-pilot", *words[1:]]
        words = words[2:] if words[:2] == ["./run", "exec"] else words
        if words[: len(start)] == start:
            found.append(pytest.param(words[len(start) :], id=" ".join(words)[:70]))
    return found


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_settings_and_paths_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", FENCE.sub("", text)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    named = set(re.findall(rf"`((?:{GROUPS})\.(?!py`)[a-z_]+)[`:]", text))
    assert named <= DECLARATIONS.keys()
    for path in re.findall(r"[` ]((?:test|tools|benchmarks|config)/[\w./-]*\w)", text):
        assert (ROOT / path).exists(), path


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_navigation_of_the_site_lists_each_page_once():
    listed = re.findall(r'"([^"]+\.md)"', (ROOT / "zensical.toml").read_text())
    assert sorted(listed) == sorted(page.name for page in PAGES[1:])


@pytest.mark.parametrize("arguments", commands(["robonix-pilot"]))
def test_our_commands_parse(arguments):
    if arguments[:1] in (["demo"], ["eval"], ["sim"], ["panel"], ["init"]):
        pytest.importorskip("robonix_pilot.msg")
    if "--help" not in arguments:
        assert unknown_arguments(arguments) == []


@pytest.mark.parametrize("arguments", commands(["ros2", "launch", "robonix_pilot"]))
def test_launch_arguments_are_declared(arguments):
    name, *given = arguments
    assert {argument.partition(":=")[0] for argument in given} <= launch_arguments(name)


@pytest.mark.parametrize("arguments", commands(["ros2"]))
def test_ros_commands_use_names_of_the_interface(arguments):
    reference = (ROOT / "docs" / "interfaces.md").read_text()
    for index, word in enumerate(arguments):
        if word.startswith("/pilot/"):
            row = re.search(rf"(?m)^\| `~/{word[7:]}` \|([^|]*)", reference)
            kind = "".join(arguments[index + 1 : index + 2]).rpartition("/")[2]
            assert row and kind in row[1]


@pytest.mark.parametrize("text", blocks("yaml"))
async def test_yaml_loads_as_the_file_that_it_shows(text, tmp_path):
    path = tmp_path / "example.yaml"
    path.write_text(text)
    places = Places(tmp_path / "remembered.yaml")
    top = yaml_file.load(path)
    if top.is_sequence:
        assert (load_sentences if "calls:" in text else load_suite)(str(path))
    elif "rules" in top.mapping():
        assert load_policy(str(path)).rules[-1].where
    elif "routines" in top.mapping():
        pytest.importorskip("pydantic_monty")
        assert load_routines(path, load_policy(ROOT / "config/nav2/policy.yaml").world)
    elif "domain" in top.mapping():
        (domain,) = [one.values[0] for one in blocks("lisp") if "(define" in one.values[0]]
        (tmp_path / "flat.pddl").write_text(domain)
        assert load_world(path, load_policy("").world).meanings
    elif "places" in top.mapping():
        places.load(path)
        assert places.all()
    elif "capabilities" in top.mapping():
        for package in ["rclpy", *re.findall(r"type: (\w+)/", text), *re.findall(r"(mcp):", text)]:
            pytest.importorskip(package)
        if "nav2/" in text:
            pytest.importorskip("nav2_msgs")
        host = Host(places)
        try:
            assert load_capabilities(path, host)
        finally:
            await host.close()
    else:
        parser = argparse.ArgumentParser()
        add_flags(parser)
        loaded = load(parser.parse_args(["--config", str(path)]), environ={})
        assert len(loaded.sources) > 1 and not loaded.warnings


def example(name):
    names = {}
    (text,) = [block.values[0] for block in blocks("python") if f"class {name}(" in block.values[0]]
    exec(text, names)
    return names[name]


async def test_the_example_hook_refuses():
    with pytest.raises(RefusedError):
        await example("KeepOut")().before(Call("1", "go", "p", "c", '{"room": "bedroom"}'))


async def test_the_example_driver_halts():
    class Report:
        def progress(self, text):
            asyncio.get_running_loop().call_soon(operation.halt)

    operation = example("Wait")(60)
    assert (await operation.run(Report())).outcome is CallState.CANCELLED


async def test_the_example_tree_branches_on_the_verdict_and_stops_its_task(tmp_path):
    py_trees = pytest.importorskip("py_trees")
    task = example("PilotTask")

    def tick_to_the_end(tree):
        ends = []
        while len(ends) < len(tree.children):
            ticked = [node.status.name for node in tree.tick() if node is not tree]
            ends += [status for status in ticked if status != "RUNNING"]
        return ends

    async with pilot_in(tmp_path, "I am there.", "Done.", call("move"), **parts(tmp_path)) as b:
        with Client(b.address) as pilot:
            tries = [task(pilot, "go", "state.pose.x > 1"), task(pilot, "stay", "state.pose.x < 1")]
            tree = py_trees.composites.Selector("either", memory=True, children=tries)
            assert await asyncio.to_thread(tick_to_the_end, tree) == ["FAILURE", "SUCCESS"]
            b.robot.slow.add("move")
            await asyncio.to_thread(tree.tick_once)
            await b.reaches("move", CallState.RUNNING)
            await asyncio.to_thread(tree.stop)
            assert b.robot.cancels == [["move"]]
