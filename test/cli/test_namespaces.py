from robonix_pilot.app.ros_arguments import for_executor, for_pilot
from robonix_pilot.settings.namespace import atlas_address, defaults_for, pilot_address
from robonix_pilot.settings.schema import Settings


def in_namespace(namespace):
    return defaults_for(["--ros-args", "-r", f"__ns:={namespace}"], {"XDG_STATE_HOME": "/state"})


def test_a_bare_pilot_keeps_the_defaults_of_robonix():
    assert in_namespace("/") == {"state_dir": "/state/robonix_pilot/pilot"}
    assert defaults_for([], {}) == {"state_dir": "~/.local/state/robonix_pilot/pilot"}


def test_namespaces_that_look_alike_share_nothing():
    pilots = [in_namespace(namespace) for namespace in ("/a/b", "/a_b", "/pilot")]
    assert len({pilot["state_dir"] for pilot in pilots}) == len({p["id"] for p in pilots}) == 3
    assert all(pilot["listen"].endswith(":0") for pilot in pilots)


def test_a_running_pilot_is_found_through_its_state(tmp_path):
    settings = Settings().updated({"state_dir": tmp_path, "atlas": "embedded"})
    assert (pilot_address(settings), atlas_address(settings)) == (settings.listen, "embedded")
    (tmp_path / "address").write_text("127.0.0.1:1\n")
    (tmp_path / "atlas").write_text("127.0.0.1:2\n")
    assert (pilot_address(settings), atlas_address(settings)) == ("127.0.0.1:1", "127.0.0.1:2")


def test_the_executor_gets_namespace_remappings_and_clock_but_not_the_name():
    given = "--ros-args -r __node:=brain -r pilot:__ns:=/r1 -p vlm.model:=m -r a:=b"
    given += " -p use_sim_time:=true"
    assert " ".join(for_pilot(given.split())) == (
        "--ros-args -p use_sim_time:=true --ros-args -r __node:=brain -r pilot:__ns:=/r1 -r a:=b"
    )
    assert " ".join(for_executor(given.split())) == (
        "--ros-args -p use_sim_time:=true --ros-args -r a:=b -r __ns:=/r1"
    )
