from xml.etree import ElementTree

import pytest

from robonix_pilot.app.hooks import load_hooks
from robonix_pilot.cli.main import SUBCOMMANDS, main
from robonix_pilot.core.hooks import Hook
from robonix_pilot.settings.errors import ConfigError
from support.commands import ROOT


def test_help_lists_the_subcommands(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    shown = capsys.readouterr().out
    assert all(f"\n  {name} " in shown for name in SUBCOMMANDS)


def test_a_subcommand_gets_the_rest_of_the_line(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["sim", "--help"])
    assert "--speed" in capsys.readouterr().out


def test_a_misspelt_subcommand_starts_no_pilot(capsys):
    assert main(["stpo"]) == 2
    assert capsys.readouterr().err == (
        "robonix-pilot: unknown subcommand 'stpo'; did you mean 'stop'?\n"
    )


@pytest.mark.parametrize("command", [[], ["doctor"], ["demo"], ["eval"], ["history"]], ids=str)
@pytest.mark.parametrize("slip", [["--vlm-api-ky=s3cret"], ["--vlm-api-ky", "s3cret"]], ids=str)
def test_a_misspelt_flag_is_named_without_its_value(command, slip, capsys):
    if command in (["demo"], ["eval"]):
        pytest.importorskip("robonix_pilot.msg")
    assert main([*command, *slip]) == 2
    assert capsys.readouterr().err == (
        "robonix-pilot: unknown flag '--vlm-api-ky'; did you mean '--vlm-api-key'?\n"
    )


def test_a_hook_is_made_by_its_factory():
    (hook,) = load_hooks(["robonix_pilot.core.hooks:Hook"])
    assert isinstance(hook, Hook)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("json", "module:factory"),
        ("json:nothing", "AttributeError"),
        ("json:loads", "TypeError"),
        ("builtins:dict", "must return"),
    ],
)
def test_a_hook_that_does_not_load_stops_the_start(name, cause):
    with pytest.raises(ConfigError, match=cause):
        load_hooks([name])


def test_the_version_is_that_of_the_package(capsys):
    version = ElementTree.parse(ROOT / "package.xml").findtext("version")
    with pytest.raises(SystemExit) as ended:
        main(["--version"])
    assert (ended.value.code, capsys.readouterr().out) == (0, f"robonix-pilot {version}\n")
