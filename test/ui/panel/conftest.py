import pytest

POLICY = "rules: [{match: '*/pick', needs_approval: true}]"
SPEED = 0.1  # a drive outlasts its test


@pytest.fixture(scope="session")
def shared_stack(tmp_path_factory):
    from support.stack import CAMERA, Stack

    folder = tmp_path_factory.mktemp("panel")
    (folder / "policy.yaml").write_text(POLICY)
    with Stack(folder, *CAMERA, "--policy-file", folder / "policy.yaml", speed=SPEED) as stack:
        yield stack


@pytest.fixture
def stack(shared_stack):
    shared_stack.reset()
    return shared_stack


@pytest.fixture(autouse=True)
def no_error_in_a_slot(monkeypatch, caplog):
    """Qt hands an exception in a slot to the hook, and the ROS thread logs its own."""
    errors = []
    monkeypatch.setattr("sys.excepthook", lambda _, error, __: errors.append(error))
    yield
    assert errors == []
    assert [record for record in caplog.get_records("call") if record.exc_info] == []
