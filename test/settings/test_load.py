import argparse
import json
from pathlib import Path

import pytest

from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, split_ros_args
from robonix_pilot.settings.load import load
from robonix_pilot.settings.ros_args import node_name, uses_sim_time
from robonix_pilot.settings.schema import DECLARATIONS, Settings

ROOT = Path(__file__).parents[2]


def loaded(*argv, **environ):
    parser = argparse.ArgumentParser()
    add_flags(parser)
    own, ros_args = split_ros_args(argv)
    return load(parser.parse_args(own), ros_args, environ=environ)


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "f.yaml").write_text(text)
        return str(tmp_path / "f.yaml")

    return write


def test_each_source_beats_the_one_below(file):
    argv = ["--config-json", '{"vlm": {"model": "json"}}']
    assert loaded(*argv).settings.vlm.model == "json"
    argv += ["--config", file("vlm: {model: file}")]
    assert loaded(*argv).settings.vlm.model == "file"
    assert loaded(*argv, ROBONIX_VLM_MODEL=" ").settings.vlm.model == "file"
    assert loaded(*argv, ROBONIX_VLM_MODEL="variable").settings.vlm.model == "variable"
    argv += ["--ros-args", "-p", "vlm.model:=parameter", "--"]
    assert loaded(*argv, ROBONIX_VLM_MODEL="variable").settings.vlm.model == "parameter"
    assert loaded(*argv, "--vlm-model", "flag").settings.vlm.model == "flag"


def test_embedded_may_be_written_in_any_case(file):
    assert loaded("--config", file("atlas: Embedded")).settings.atlas == "embedded"
    assert loaded(ROBONIX_ATLAS="EMBEDDED").settings.atlas == "embedded"
    assert loaded("--atlas", "Robot.local:50051").settings.atlas == "Robot.local:50051"


def test_a_callers_default_does_not_count_as_set():
    result = load(defaults={"id": "a", "listen": "[::1]:0"}, environ={"ROBONIX_PILOT_LISTEN": "x"})
    assert (result.settings.id, result.settings.listen) == ("a", "x")
    assert (result.is_set("id"), result.is_set("listen")) == (False, True)


@pytest.mark.parametrize(
    ("name", "flag", "variable", "key", "value"),
    [
        ("atlas", "--atlas", "ROBONIX_ATLAS_ENDPOINT", "atlas_endpoint", "h:1"),
        ("atlas", "--atlas", "ROBONIX_ATLAS", "atlas", "h:1"),
        ("listen", "--listen", "ROBONIX_PILOT_LISTEN", "listen", "0.0.0.0:1"),
        ("id", "--id", "ROBONIX_PILOT_PROVIDER_ID", "id", "p"),
        ("id", "--capability-id", "ROBONIX_PILOT_CAPABILITY_ID", "id", "p"),
        ("log", "--log", "RUST_LOG", "log", "robonix_pilot=debug,h2=warn"),
        ("vlm.upstream", "--vlm-upstream", "ROBONIX_VLM_UPSTREAM", "vlm.upstream", "http://h"),
        ("vlm.api_key", "--vlm-api-key", "ROBONIX_VLM_API_KEY", "vlm.api_key", "k"),
        ("vlm.model", "--vlm-model", "ROBONIX_VLM_MODEL", "vlm.model", "m"),
        ("vlm.api_format", "--vlm-format", "ROBONIX_VLM_FORMAT", "vlm.api_format", "openai"),
        (
            "vlm.context_window_tokens",
            "--vlm-context-window-tokens",
            "ROBONIX_VLM_CONTEXT_WINDOW_TOKENS",
            "vlm.context_window_tokens",
            4096,
        ),
        (
            "turn.max_rounds",
            "--turn-max-rounds",
            "ROBONIX_PILOT_MAX_TOOL_ROUNDS",
            "turn.max_rounds",
            3,
        ),
        ("state_dir", "--state-dir", "ROBONIX_SESSION_DIR", "state_dir", "/s"),
        ("soul", "--soul", "ROBONIX_PILOT_SOUL", "soul", "/s.md"),
    ],
)
def test_robonix_names_stand(file, name, flag, variable, key, value):
    for result in (
        loaded(flag, str(value)),
        loaded(**{variable: str(value)}),
        loaded(ROBONIX_CONFIG_PATH=file(f"{key}: {value}")),
    ):
        assert result.is_set(name)
        assert result.settings.get(name) == value


def test_no_two_settings_share_a_name():
    names = [n for d in DECLARATIONS.values() for n in (d.name, *d.flags, *d.variables)]
    assert len(names) == len(set(names))


def test_every_default_is_valid_and_survives_the_environment():
    variables = {d.variables[0]: d.format(d.default) for d in DECLARATIONS.values()}
    result = load(environ=variables)
    assert result.settings == Settings()
    assert load(environ=result.environment()).settings == Settings()


def test_values_are_read_by_their_declared_type(file):
    text = """
        vlm: {model: 12E3, images: off, options: {temperature: 0}}
        ros: on
        autostart: no
        turn.stop_timeout_s: 30
        voice: {stop_phrases: [stop, off]}
        camera: {topics: image}
        policy_file: ~/policy.yaml
    """
    settings = loaded("--ros-args", "--params-file", file(text)).settings
    assert (settings.vlm.model, settings.vlm.images, settings.ros) == ("12E3", "off", "on")
    assert json.loads(settings.vlm.options) == {"temperature": 0}
    assert (settings.autostart, repr(settings.turn.stop_timeout_s)) == (False, "30.0")
    assert (settings.voice.stop_phrases, settings.camera.topics) == (("stop", "off"), ("image",))
    assert settings.policy_file == str(Path.home() / "policy.yaml")


@pytest.mark.parametrize(
    "argv",
    [
        ["--camera-topics", "a, b"],
        ["--camera-topics", "a", "--camera-topics", "b"],
        ["--ros-args", "-p", "camera.topics:=[a, 'b']"],
        ["--ros-args", "-p", "pilot:camera.topics:='a,b'", "-p", "other:camera.topics:=c"],
    ],
)
def test_lists(argv):
    assert loaded(*argv).settings.camera.topics == ("a", "b")


@pytest.mark.parametrize(
    ("section", "applies"),
    [
        *[(key, True) for key in ("/**", "pilot", "/r1/pilot", "/*/pilot", "/**/pilot", "r1/*")],
        *[(key, False) for key in ("/pilot", "/r2/pilot", "/*", "planner")],
    ],
)
def test_a_params_file_section_applies_by_node_name(file, section, applies):
    path = file(f"{section}:\n  ros__parameters:\n    id: chosen\n    use_sim_time: true")
    ros_args = ["--ros-args", "--params-file", path, "-r", "__ns:=/r1"]
    result = loaded(*ros_args)
    assert result.is_set("id") == uses_sim_time(ros_args) == applies
    assert applies or "no section for /r1/pilot" in result.warnings[0]


def test_the_first_remapping_of_a_name_wins():
    rules = ["other:__ns:=/x", "pilot:__node:=a", "__node:=b", "__ns:=/n", "__ns:=/m"]
    assert node_name([part for rule in rules for part in ("-r", rule)]) == "/n/a"


def test_other_programs_keys_are_only_warned_of(file):
    shared = loaded("--config", file("/**: {ros__parameters: {wheel_radius: 1}}"))
    manifest = loaded("--config-json", '{"vlm": {"catalog": [1]}, "log": "debug"}')
    assert "wheel_radius" in shared.warnings[0]
    assert "vlm.catalog" in manifest.warnings[0]
    assert manifest.settings.log == "debug"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vlm:\n  modle: a", r":2: unknown setting 'vlm.modle'; did you mean 'vlm.model'\?"),
        ("vlm:\nupstream: a", r":2: .* did you mean 'vlm.upstream'\?"),
        ("/**:\n  ros__parameters:\n    polcy_file: a", r":3: .* did you mean 'policy_file'\?"),
        ("/**:\n  ros__parameters:\n    vlm:\n      policy_file: a", r":4: .*'policy_file'\?"),
        ("/**:\n  ros_parameters:\n    id: a", r":2: .* did you mean 'ros__parameters'\?"),
        ("/**:\n  ros__parameters:\n  policy_file: a", ":3: indent 'policy_file'"),
        ("/**:\n  ros__parameters:\npolicy_file: a", ":3: indent 'policy_file'"),
        ("vlm: {model: a}\nvlm.model: b", ":2: vlm.model is already set on line 1"),
        ("turn:\n  stop_timeout_s: 0,5", r":2: turn.stop_timeout_s has a comma.* 0\.5"),
        ("turn: {max_rounds: 0}", ":1: turn.max_rounds must be at least 1, not 0"),
        ("turn: {max_rounds: 1.5}", "must be a whole number"),
        ("vlm: {images: atach}", r"did you mean 'attach'\?"),
        ("camera: {topics: {a: b}}", "must be one value"),
        ("config: other.yaml", "cannot name another"),
        ("- a", "must hold 'key: value' lines"),
    ],
)
def test_a_bad_file_is_refused(file, text, message):
    with pytest.raises(ConfigError, match=message):
        loaded("--config", file(text))


def test_what_is_empty_is_warned_of(file):
    assert "is empty" in loaded("--config", file("")).warnings[0]
    assert "policy_file has no value" in loaded("--config", file("policy_file:")).warnings[0]


def test_a_bad_value_is_named_as_it_was_given():
    with pytest.raises(ConfigError, match=r"^--turn-max-rounds must be a finite number"):
        loaded("--turn-max-rounds", "many")
    with pytest.raises(ConfigError, match=r"^ROBONIX_PILOT_AUTOSTART must be true or false"):
        loaded(ROBONIX_PILOT_AUTOSTART="maybe")
    with pytest.raises(ConfigError, match=r"^--config-json is not JSON"):
        loaded("--config-json", "{")


def test_a_typed_value_is_checked_too():
    assert Settings().updated({"vlm.images": False}).vlm.images == "off"
    with pytest.raises(ConfigError, match="put it in quotes"):
        Settings().updated({"vlm.model": 12e3})
    with pytest.raises(ConfigError, match="finite"):
        Settings().updated({"turn.stop_timeout_s": float("nan")})


def test_a_description_shows_no_secret():
    result = loaded(
        *("--vlm-upstream", "https://me:SECRET@host/v1?key=SECRET"),
        *("--vlm-options", '{"api_key": "SECRET"}'),
        ROBONIX_VLM_API_KEY="SECRET",
    )
    assert "vlm.api_key = *** (ROBONIX_VLM_API_KEY)" in result.describe()
    assert "SECRET" not in str(result.describe())


@pytest.mark.parametrize(
    "text",
    [
        "vlm: {api_key: SECRET}",
        "vlm: {api_key:SECRET}",
        "vlm:\n  api_key:SECRET",
        "vlm:\n  api_key: 'SECRET",
        "vlm:\n  api_key: *SECRET",
        "vlm:\n  api_key: !SECRET!x y",
    ],
)
def test_a_secret_is_no_parameter_and_reaches_no_error(file, text):
    with pytest.raises(ConfigError) as refusal:
        loaded("--ros-args", "--params-file", file(text))
    assert "SECRET" not in str(refusal.value)


def test_the_example_loads_with_every_line_switched_on(file):
    example = (ROOT / "config" / "pilot.yaml").read_text()
    assert loaded("--config", file(example)).settings.atlas == "embedded"
    for key in ("capabilities_file", "policy_file", "upstream", "model", "listen", "state_dir"):
        example = example.replace(f"# {key}:", f"{key}:")
    result = loaded("--config", file(example))
    assert result.is_set("vlm.model") and result.is_set("state_dir") and not result.warnings


def test_help_is_short_and_help_all_is_complete(capsys):
    with pytest.raises(SystemExit):
        loaded("--help")
    assert "--turn-max-rounds" not in capsys.readouterr().out
    with pytest.raises(SystemExit):
        loaded("--help-all")
    listing = capsys.readouterr().out
    assert all(declaration.flags[0] in listing for declaration in DECLARATIONS.values())
