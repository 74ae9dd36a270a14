import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError

CLEAN = "name: Küche 厨房\nspeed: 0.5\n"


def value(text):
    return yaml_file.parse(f"key: {text}", "f.yaml").mapping()["key"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        ("---\n# a note\n" + CLEAN.rstrip()).encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "f.yaml").write_bytes(content)
    assert yaml_file.load(tmp_path / "f.yaml").data() == {"name": "Küche 厨房", "speed": 0.5}


@pytest.mark.parametrize("name", ["off", "no", "12E3", "007", "1.10", "12:30", "2024-01-02"])
def test_a_name_stays_as_written(name):
    assert value(name).text() == name
    assert list(yaml_file.parse(f"{name}: 1", "f").mapping()) == [name]


@pytest.mark.parametrize("text", ["30", "30.0", "3e1", "'30'", '"30.0"', "+30", "030"])
def test_a_number_has_many_spellings(text):
    assert repr(value(text).number()) == "30.0"
    assert repr(value(text).integer()) == "30"


def test_data_follows_yaml_1_2():
    read = value("[off, 1e-3, 3, '3', true, null, [1,5], [0,0,1, 0,1,0]]").data()
    assert read == ["off", 0.001, 3, "3", True, None, [1, 5], [0, 0, 1, 0, 1, 0]]


def test_own_keys_beat_merged_ones():
    root = yaml_file.parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}", "f")
    assert root.data()["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    "text",
    [
        "! inside(goal, 'lab')",
        "!inside(goal, 'lab')",
        "!state.door.open && state.ok",
        "!state.charging",
        "!(state.a || state.b)",
        "!!state.ok",
        "&name ! state.ok",
        "\n  ! state.ok",
        "! 'quoted'",
        "! |\n  state.ok",
        "[! state.ok]",
        "! [a]",
        "! {a: b}",
        "{! a: b}",
        "!!python/object/apply:os.getpid []",
    ],
)
def test_a_tag_is_never_dropped(text):
    for read in (yaml_file.Node.data, yaml_file.Node.texts):
        with pytest.raises(ConfigError, match=r"^f\.yaml:1: .*('!'|one value)"):
            read(value(text))


def test_the_tags_of_ros_files_keep_their_meaning():
    assert value("!!python/tuple [!!str 7, 7]").data() == ["7", 7]
    assert value('"! state.ok"').text() == "! state.ok"
    assert value("state.a && ! state.b").text() == "state.a && ! state.b"


@pytest.mark.parametrize("text", ["go to dock #2", "args.to != 'dock #b'", 'a == "x  # y" && b'])
def test_a_text_that_a_comment_would_cut_is_refused(text):
    with pytest.raises(ConfigError, match=r"^f\.yaml:1: YAML ends key at ' #'"):
        value(text).data()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("a == 'x'  # that's all", "a == 'x'"),
        ("don't go # it's late", "don't go"),
        ("dock # 2 is broken", "dock"),
        ("'dock #2' #3 is broken", "dock #2"),
        ("1 #2 is too fast", 1),
    ],
)
def test_a_comment_stays_a_comment(text, meant):
    assert value(text).data() == meant


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "|\n  ä // one\n  && b",
        ">\n  ä // one\n  && b",
        "&name >-  # a note\n  ä // one\n  && b",
        "ä // one\n  && b  # a note",
        "\n  ä // one\n  && b",
        "'ä // one\n  && b'",
        '"ä // o\\\n  ne\n  && b"',
    ],
)
def test_line_breaks_can_be_kept_in_every_style(text, line_end, encoding):
    content = f"厨房: {text}\nnext: 1".replace("\n", line_end).encode(encoding)
    node = yaml_file.parse(content, "f").mapping()["厨房"]
    assert node.unfolded_text().strip() == "ä // one\n&& b"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a:\n\tb: 1", "f:2: YAML does not allow a tab here; use spaces"),
        ("a: 1\nb: 2\na: 3", "f:3: 'a' is already set on line 1"),
        ("a: 1\nb: 0,5", r"f:2: b has a comma in the number 0,5; write 0\.5"),
        ("a: 1,000", r"f:1: .* write 1\.000 or 1000"),
        ("a: 1\nb: {min: -0,5, max: 2}", r"f:2: .* write -0\.5"),
        ("a: [1,5, 2,5]", r"f:1: .* write 1\.5"),
        ("a:\n  b:\xa01\n  c: 2", "f:2: this line has a non-breaking space"),
        ("```yaml\na: 1", "f:1: .* remove the Markdown fence"),
        ("a: .nan", "f:1: a must be a finite number"),
        ("a: 1e999", "f:1: a must be a finite number"),
        ("a: */move", "f:1: .* put text that starts with it in quotes"),
        ("a: Go: now", "f:1: unexpected ':'"),
        ("a:\n    b: 1\n  c: 2", "f:3: this does not line up"),
        ("a: 1\n---\na: 2", "f:2: a second document"),
        ("a: 'open\nb: 1\n", "quoted scalar from line 1"),
        ("a: 1\nb: Küche\n".encode("latin-1"), "f:2: this is not UTF-8"),
        ("a: &a [*a]", "an alias of itself"),
        ("[" * 5000, "nested more than 64 deep"),
        ("#" * 1_000_001, "larger than 1000000 bytes"),
    ],
    ids=lambda case: str(case)[:20],
)
def test_a_fault_is_named_with_its_place(content, message):
    with pytest.raises(ConfigError, match=message):
        yaml_file.parse(content, "f").data()


def test_an_alias_bomb_is_refused():
    lines = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(20)]
    with pytest.raises(ConfigError, match="once aliases are expanded"):
        yaml_file.parse("\n".join(["l0: &l0 [x]", *lines]), "f")


def test_keys_are_checked():
    root = yaml_file.parse("name: a\nsped: 1", "f")
    with pytest.raises(ConfigError, match=r"f:2: unknown key 'sped'; did you mean 'speed'\?"):
        root.mapping(allowed=("name", "speed"))
    with pytest.raises(ConfigError, match="needs the key 'type'"):
        root.mapping(required=("type",))


@pytest.mark.parametrize("name", ["missing.yaml", ".", "nul\0", "~nobody-at-all/f"])
def test_a_file_that_cannot_be_read(name):
    with pytest.raises(ConfigError, match="cannot read"):
        yaml_file.load(name)


PIECES = [*"a1 \n\t:-,[]{}&*!|>'\"#?%\\", ": ", "- ", "<<", "&a ", "*a", "---", "\\U", "FFFFFFFF"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20))
def test_any_text_is_read_or_refused(pieces):
    with contextlib.suppress(ConfigError):
        assert yaml_file.parse("".join(pieces), "f").data() != ...
    with contextlib.suppress(ConfigError):
        node = value("".join(pieces))
        assert node.unfolded_text().split() == node.text().split()


@pytest.mark.parametrize(
    "text",
    ["a: &a " + "x" * 400_000 + "\nb: [" + "*a, " * 5000 + "]", "[" + "1, " * 300_000 + "]"],
    ids=["aliases", "list"],
)
def test_a_huge_file_is_refused(text):
    with pytest.raises(ConfigError, match="more than"):
        yaml_file.parse(text, "huge")
