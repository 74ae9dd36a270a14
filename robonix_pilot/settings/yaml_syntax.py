"""Turn a user's YAML into a checked tree of untyped scalars, or say on which line it is wrong."""

from __future__ import annotations

import itertools
import re
from typing import Any

import yaml

from robonix_pilot.settings import scalars
from robonix_pilot.settings.errors import ConfigError

MAX_VALUES = 100_000  # with every alias expanded
MAX_CHARS = 2_000_000  # likewise
MAX_DEPTH = 64

_TAGGED_VALUE = re.compile(r"^[^'\"#]*?(^|[:-] )\s*!")
_Tags = dict[tuple[int, bool], str]  # by where a value starts, and whether it is a scalar


class _Loader(yaml.BaseLoader):
    def fetch_flow_collection_start(self, token: Any) -> None:
        # PyYAML's time grows with the square of the brackets that are open.
        if self.flow_level > MAX_DEPTH:
            raise RecursionError
        super().fetch_flow_collection_start(token)


def compose(content: str | bytes, source: str) -> yaml.Node | None:
    """The document's root, if any. A node's tag is the one that was written, or empty.

    No message quotes a line: it might hold a secret.
    """
    try:
        root, tags = _compose(content, source)
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_explain(error, source)) from None
    except yaml.reader.ReaderError as error:
        raw = content.encode(errors="replace") if isinstance(content, str) else content
        line = raw.count(b"\n", 0, error.position) + 1
        raise ConfigError(f"{source}:{line}: this is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, OverflowError):  # PyYAML does not check what an escape stands for
        raise ConfigError(f"{source}: a backslash starts a bad escape; use single quotes") from None
    except RecursionError:
        raise ConfigError(f"{source}: nested more than {MAX_DEPTH} deep") from None
    if root is not None:
        _check(root, tags, source)
    return root


def _compose(content: str | bytes, source: str) -> tuple[yaml.Node | None, _Tags]:
    """libyaml is twenty times as quick. PyYAML's own parser names a fault more exactly."""
    try:
        return _compose_with(yaml.CBaseLoader, content, source)
    except (yaml.YAMLError, UnicodeError):
        return _compose_with(_Loader, content, source)


def _compose_with(loader: Any, content: str | bytes, source: str) -> tuple[yaml.Node | None, _Tags]:
    tags: _Tags = {}
    depth = 0
    for values, event in enumerate(yaml.parse(content, loader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > 2 * MAX_DEPTH:  # libyaml's composer would overflow the stack
            raise RecursionError
        if values > 2 * MAX_VALUES:
            raise ConfigError(f"{source}: more than {MAX_VALUES} values")
        # The composer forgets a lone `!`.
        if (tag := getattr(event, "tag", None)) and event.start_mark:
            tags[event.start_mark.index, isinstance(event, yaml.ScalarEvent)] = tag
    return yaml.compose(content, loader), tags


def _explain(error: yaml.MarkedYAMLError, source: str) -> str:
    problem, mark = error.problem or "", error.problem_mark
    # Text from a web page has these, and the parser fails on their line or the next.
    lines = (mark.buffer or "").splitlines()[: mark.line + 1] if mark else []
    for number, line in list(enumerate(lines, 1))[-2:]:
        if re.search(r"(^ *|[:-])\xa0", line):
            return f"{source}:{number}: this line has a non-breaking space; type a plain one"
    if "tag" in f"{error.context} {problem}" or (lines and _TAGGED_VALUE.search(lines[-1])):
        cause = "'!' starts a tag; put text that starts with it in double quotes"
    elif "'\\t'" in problem:
        cause = "YAML does not allow a tab here; use spaces"
    elif "'`'" in problem:
        cause = "a backtick cannot start a value; remove the Markdown fence, or use quotes"
    elif "'@'" in problem:
        cause = "'@' cannot start a value; put the text in quotes"
    elif "mapping values are not allowed" in problem:
        cause = "unexpected ':'; check the indentation, or put text that holds ': ' in quotes"
    elif "alias" in f"{error.context} {problem}":
        cause = "'*' starts an alias that is not defined; put text that starts with it in quotes"
    elif "escape" in problem:
        cause = "a backslash starts a bad escape; use single quotes"
    elif "another document" in problem:
        cause = "a second document starts here; remove the '---'"
    elif "<block end>" in problem:
        cause = "this does not line up with the lines above; check the indentation and quotes"
    else:
        cause = problem
        if error.context and error.context_mark:
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
    return f"{source}:{mark.line + 1 if mark else 1}: {cause}"


def _check(root: yaml.Node, tags: _Tags, source: str) -> None:
    """Walk the tree as its readers will, so that an alias bomb or cycle ends here."""
    pending = [(root, 0)]
    values, chars = 1, 0
    while pending:
        node, depth = pending.pop()
        node.tag = tags.get((node.start_mark.index, isinstance(node, yaml.ScalarNode)), "")
        children: list[yaml.Node] = []
        if isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
        elif isinstance(node, yaml.SequenceNode):
            children = node.value
        else:
            chars += len(node.value)
        values += len(children)
        if chars > MAX_CHARS:
            raise _at(node, source, f"more than {MAX_CHARS} characters once aliases are expanded")
        if values > MAX_VALUES:
            raise _at(node, source, f"more than {MAX_VALUES} values once aliases are expanded")
        if depth > MAX_DEPTH:
            raise _at(node, source, f"nested more than {MAX_DEPTH} deep, or an alias of itself")
        if isinstance(node, yaml.CollectionNode) and node.flow_style:
            _check_commas(node, children, source)
        if isinstance(node, yaml.MappingNode):
            _check_keys(children[::2], source)
        pending += [(child, depth + 1) for child in reversed(children)]


def _check_keys(keys: list[yaml.Node], source: str) -> None:
    lines: dict[str, int] = {}
    for key in keys:
        if not isinstance(key, yaml.ScalarNode):
            raise _at(key, source, "a key must be a name; put text that starts with '{' in quotes")
        if key.value in lines:
            cause = f"{key.value!r:.60} is already set on line {lines[key.value]}; remove one"
            raise _at(key, source, cause)
        lines[key.value] = key.start_mark.line + 1


def _check_commas(node: yaml.Node, children: list[yaml.Node], source: str) -> None:
    """Between brackets a decimal comma is valid YAML: `{max: 1,5}` would silently mean 1."""
    pairs = list(itertools.pairwise(children))
    split = [(left, right) for left, right in pairs if _is_split_number(left, right)]
    if isinstance(node, yaml.SequenceNode):
        # [1,5] and [0,0,1, 0,1,0] are lists written tightly; [1,5, 2,5] is not.
        parts = [id(part) for pair in split for part in pair]
        if len(split) == len(pairs) or len(set(parts)) < len(parts):
            return
    for left, right in split:
        raise _at(left, source, "this line " + scalars.comma_advice(f"{left.value},{right.value}"))


def _is_split_number(left: yaml.Node, right: yaml.Node) -> bool:
    return (
        right.start_mark.index == left.end_mark.index + 1
        and all(isinstance(part, yaml.ScalarNode) and not part.style for part in (left, right))
        and scalars.DECIMAL_COMMA.fullmatch(f"{left.value},{right.value}") is not None
    )


def _at(node: yaml.Node, source: str, cause: str) -> ConfigError:
    return ConfigError(f"{source}:{node.start_mark.line + 1}: {cause}")
