import pytest

from robonix_pilot.model import loopback


@pytest.fixture(params=["near", "far"])
def either_sender(request, monkeypatch):
    """A test's server is on loopback. `far` treats it as one on another computer."""
    if request.param == "far":
        monkeypatch.setattr(loopback, "suits", lambda endpoint: False)
