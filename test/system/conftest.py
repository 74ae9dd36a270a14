import uuid

import pytest

API_KEY = "sk-must-never-be-shown"
POLICY = """
rules:
  - {match: "*/place", needs_approval: true}
"""


@pytest.fixture(scope="session")
def shared_stack(tmp_path_factory):
    pytest.importorskip("robonix_pilot.msg")
    from support.stack import CAMERA, Stack

    folder = tmp_path_factory.mktemp("stack")
    (folder / "policy.yaml").write_text(POLICY)
    flags = (*CAMERA, "--policy-file", folder / "policy.yaml")
    with Stack(folder, *flags, env={"ROBONIX_VLM_API_KEY": API_KEY}) as stack:
        stack.api_key = API_KEY
        yield stack
    assert stack.pilot.popen.returncode == 0, stack.pilot.log
    assert "Traceback" not in stack.pilot.log, stack.pilot.log
    assert API_KEY not in stack.pilot.log


@pytest.fixture
def stack(shared_stack):
    shared_stack.reset()
    since = len(shared_stack.pilot.lines)
    yield shared_stack
    print(*shared_stack.pilot.lines[since:], sep="\n")  # shown if the test fails
    assert shared_stack.model.refusals == []


@pytest.fixture
def probe(stack):
    return stack.probe


@pytest.fixture
def session():
    return uuid.uuid4().hex
