import argparse
import json
from pathlib import Path

import pytest

from robonix_pilot.app.ros_arguments import for_executor, with_sim_time
from robonix_pilot.settings.consistency import check_applicable
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, split_ros_args
from robonix_pilot.settings.load import load
from robonix_pilot.settings.ros_args import node_name, uses_sim_time
from robonix_pilot.settings.schema import DECLARATIONS, Settings

ROOT = Path(__file__).parents[2]


def loaded(*argv, strict=True, **environ):
    parser = argparse.ArgumentParser()
    add_flags(parser)
    own, ros_args = split_ros_args(argv)
    return load(parser.parse_args(own), ros_args, environ=environ, strict=strict)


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
    result = loaded(*ros_args, strict=False)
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
        ("policy_file:", ":1: policy_file has no value"),
        ("vlm: fast", ":1: vlm must hold 'key: value' lines"),
        ("/**: {ros__parameters: {policy: a}}", r"did you mean 'policy_file'\?"),
        ("/**: {ros__parameters: {pilot: {policy_file: a}}}", "'pilot.policy_file'"),
        ("amcl: {ros__parameters: {max_particles: 5}}", "has no section for /pilot"),
        ("- a", "must hold 'key: value' lines"),
    ],
)
def test_a_bad_file_is_refused(file, text, message):
    with pytest.raises(ConfigError, match=message):
        loaded("--config", file(text))


def test_an_empty_file_is_warned_of(file):
    assert "is empty" in loaded("--config", file("")).warnings[0]


def sections(**parameters):
    named = {name.replace("__", "/").replace("ALL", "/**"): v for name, v in parameters.items()}
    return json.dumps({name: {"ros__parameters": value} for name, value in named.items()})


POLICY = {"policy_file": "p.yaml"}


@pytest.mark.parametrize("option", [["--config"], ["--ros-args", "--params-file"]])
@pytest.mark.parametrize(
    ("text", "node"),
    [
        (sections(planner=POLICY), "planner"),
        (sections(planner={"turn": {"max_rounds": 3}}), "planner"),
        (sections(__r1__pilot={"listen": "127.0.0.1:1"}), "/r1/pilot"),
        (sections(ALL={"atlas": "embedded"}, planner=POLICY), "planner"),
        (sections(pilot={"atlas": "embedded"}, pilto=POLICY), "pilto"),
        (sections(pilot={"atlas": "embedded"}, robonix_pilot=POLICY), "robonix_pilot"),
    ],
)
def test_our_settings_under_another_name_are_refused(file, option, text, node):
    with pytest.raises(ConfigError, match=f":1: .* is set for '{node}', and this node is /pilot"):
        loaded(*option, file(text))


@pytest.mark.parametrize(
    "text",
    [
        sections(ALL=POLICY, amcl={"id": 3, "autostart": True, "camera": "front", "log": "x"}),
        sections(ALL=POLICY, __r2__pilot={"policy_file": "other.yaml"}),
        sections(pilot=POLICY, pilot2={"routines_file": "r.yaml"}, walker={"policy_file": "w.pt"}),
        "pilot: {ros__parameters: {policy_file: p.yaml}}\nmap: {ros__parameters: {a: !!binary AA}}",
    ],
)
def test_other_nodes_sections_are_harmless(file, text):
    result = loaded("--config", file(text))
    assert set(result.sources) == {"config", "policy_file"} and not result.warnings
    assert result.settings.policy_file == "p.yaml"


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["--config-json", '{"policy-file": "p"}'], "'policy-file'; did you mean 'policy_file'"),
        (["--config-json", '{"require_login": true}'], "unknown setting 'require_login'"),
        (["--config-json", '{"vlm": {"policy_file": "p"}}'], "did you mean 'policy_file'"),
        (["--config-json", '{"turn": {"budget": 5}}'], "unknown setting 'turn.budget'"),
        (["--config-json", '{"policy_file": ""}'], "policy_file is empty"),
        (["--ros-args", "-p", "policy_file=p"], "takes NAME:=VALUE"),
        (["--ros-args", "-p", "planner:policy_file:=p"], "'planner:policy_file' sets nothing"),
        (["--ros-args", "-r", "policy_file:=p"], "write -p policy_file:=VALUE"),
        (["--ros-args", "policy_file:=p"], "write -p policy_file:=VALUE"),
        (["--ros-args", "--policy-file", "p"], "put it before --ros-args"),
        (["--ros-args", "--params-file=p"], "put a space after --params-file"),
    ],
)
def test_an_argument_that_would_set_nothing_is_refused(argv, message):
    with pytest.raises(ConfigError, match=message):
        loaded(*argv)
    assert not loaded(*argv, strict=False).settings.policy_file


@pytest.mark.parametrize(
    ("variable", "advice"),
    [
        ("ROBONIX_PILOT_POLICY", "ROBONIX_PILOT_POLICY_FILE"),
        ("ROBONIX_POLICY_FILE", "ROBONIX_PILOT_POLICY_FILE"),
        ("ROBONIX_PILOT_TURN_MAX_ROUNDS", "ROBONIX_PILOT_MAX_TOOL_ROUNDS"),
        ("ROBONIX_VLM_APIKEY", "ROBONIX_VLM_API_KEY"),
        ("ROBONIX_PILOT_NO_MOTION", "unset it"),
    ],
)
def test_a_variable_that_would_set_nothing_is_refused(variable, advice):
    with pytest.raises(ConfigError, match=f"{variable} is no setting; .*{advice}") as refusal:
        loaded(**{variable: "SECRET"})
    assert "SECRET" not in str(refusal.value)


def test_what_robonix_passes_boots_unchanged():
    vlm = {"upstream": "http://h/v1", "api_key": "k", "model": "m", "api_format": ""}
    block = {"listen": "127.0.0.1:50071", "atlas": "", "log": None, "status": "enabled"}
    block |= {"require_keystone": False, "vlm": vlm | {"context_window_tokens": ""}}
    others = ("PILOT_ENDPOINT", "PILOT_WEB_TOKEN", "SOURCE_PATH", "ATLAS_LISTEN", "VLM_TIMEOUT_S")
    result = loaded("--config-json", json.dumps(block), **{f"ROBONIX_{v}": "1" for v in others})
    check_applicable(result)
    assert (result.settings.atlas, result.settings.vlm.model) == (Settings().atlas, "m")
    assert not result.warnings


@pytest.mark.parametrize(
    ("argv", "environ", "message"),
    [
        (["--config-json", '{"require_keystone": true}'], {}, "cannot check a Robonix login"),
        (["--require-keystone"], {}, "cannot check a Robonix login"),
        ([], {"ROBONIX_PILOT_REQUIRE_KEYSTONE": "1"}, r"\(ROBONIX_PILOT_REQUIRE_KEYSTONE\)"),
        (["--capabilities-file", "c.yaml"], {}, "add --atlas embedded"),
        (["--atlas", "embedded", "--places-file", "p.yaml"], {}, "set capabilities_file"),
        (["--vlm-fallback-model", "spare"], {}, "there is no first model"),
    ],
)
def test_a_setting_that_cannot_be_applied_is_refused(argv, environ, message):
    with pytest.raises(ConfigError, match=message):
        check_applicable(loaded(*argv, **environ))


def test_a_launch_files_capabilities_give_way_to_a_named_atlas():
    defaults = ("--config-json", '{"atlas": "embedded", "capabilities_file": "nav2.yaml"}')
    assert loaded(*defaults).settings.capabilities_file == "nav2.yaml"
    assert loaded(*defaults, "--atlas", "robot:1").settings.capabilities_file == ""


def test_a_config_file_can_choose_the_simulated_clock(file):
    argv = ["--config", file("use_sim_time: true")]
    assert "use_sim_time:=true" in for_executor(with_sim_time([], loaded(*argv).sim_time))
    assert not loaded(*argv, "--ros-args", "-p", "use_sim_time:=false").sim_time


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
