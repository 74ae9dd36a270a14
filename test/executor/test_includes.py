import pytest

from robonix_pilot.executor.includes import read_with_includes
from robonix_pilot.settings.errors import ConfigError


def test_a_file_replaces_what_it_includes(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/a.yaml").write_text(
        "places_file: p.yaml\ncapabilities: [{name: x}, {name: y}]"
    )
    (tmp_path / "b.yaml").write_text("include: base/a.yaml")
    (tmp_path / "c.yaml").write_text("include: [b.yaml, base/a.yaml]\ncapabilities: [{name: x}]")
    merged = read_with_includes(tmp_path / "c.yaml")
    assert [(node.mapping()["name"].text(), node.source[-6:]) for node in merged.capabilities] == [
        ("y", "a.yaml"),
        ("x", "c.yaml"),
    ]
    assert merged.places_file == tmp_path / "base/p.yaml"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.yaml", "includes itself"),
        ("none.yaml", "cannot include"),
        ("package://none/a", "cannot include"),
    ],
)
def test_a_bad_include_gives_its_line(tmp_path, name, cause):
    (tmp_path / "a.yaml").write_text(f"include: {name}")
    with pytest.raises(ConfigError, match=f"a.yaml:1: .*{cause}"):
        read_with_includes(tmp_path / "a.yaml")
