"""The tools as a program's functions, and what can be known of its calls before it runs."""

from __future__ import annotations

import ast
import builtins
import keyword
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from jsonschema.validators import validator_for

from robonix_pilot.core.calls import Call
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.ports import ProgramError
from robonix_pilot.core.routines.helpers import names_defined_by
from robonix_pilot.settings.argument_schema import violation

_TYPES = {
    "string": "str",
    "number": "float",
    "integer": "int",
    "boolean": "bool",
    "array": "list[Any]",
    "object": "dict[str, Any]",
}


class Signatures:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = dict(
            zip(_identifiers([t.name for t in tools], vars(builtins)), tools, strict=True)
        )

    def written(self, call: Call) -> str:
        """As a line of a program. Whatever its names hold, they stay names. Raises ValueError."""
        name = next((key for key, tool in self.tools.items() if tool.name == call.name), None)
        if name is None:
            raise ValueError(f"there is no longer a tool named {call.name}")
        known = {key: word for word, key in _keys(self.tools[name]).items()}
        given = call.arguments.items()
        listed = [f"{known[key]}={value!r}" for key, value in given if key in known]
        if more := {key: value for key, value in given if key not in known}:
            if taken := more.keys() & known.values():
                raise ValueError(f"a program cannot give {call.name} the argument {min(taken)!r}")
            listed.append(f"**{more!r}")
        return f"{name}({', '.join(listed)})"

    def check_helpers(self, helpers: str) -> None:
        """One must not take the place of a tool unseen. Raises ProgramError."""
        defined = {name for one in ast.parse(helpers).body for name in names_defined_by(one)}
        for name, tool in self.tools.items():
            if name in defined or tool.name in defined:
                raise ProgramError(f"a helper has the name of the tool {tool.name}: rename it")

    def stubs(self, variables: Sequence[str], tree: ast.AST) -> str:
        """For the type checker, of the tools that the program names."""
        named = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        lines = ["from typing import Any", *(f"{name}: Any = ..." for name in variables)]
        for name, tool in self.tools.items():
            if name in named:
                lines.append(f"def {name}({', '.join(_stub_parameters(tool))}) -> Any: ...")
        return "\n".join(lines)

    def arguments(
        self, name: str, unnamed: Sequence[Any], named: Mapping[str, Any]
    ) -> dict[str, Any]:
        """By the schema's names. Raises TypeError."""
        keys = _keys(self.tools[name])
        given = dict(zip(keys, unnamed, strict=False))
        if len(given) < len(unnamed) or given.keys() & named.keys():
            raise TypeError(f"the arguments of {name} do not fit")
        return {keys.get(key, key): value for key, value in (given | dict(named)).items()}

    def with_function_names(self, code: str, tree: ast.AST) -> str:
        """A tool named `open` is `open_` in the sandbox, where Python's own would be called."""
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        own = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
        own |= {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
        own |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        renamed = {tool.name for name, tool in self.tools.items() if name == f"{tool.name}_"} - own
        lines = code.encode().splitlines(keepends=True)  # positions count bytes
        for node in sorted(names, key=lambda one: -one.col_offset):
            if node.id in renamed:
                line, end = lines[node.lineno - 1], node.col_offset + len(node.id)
                lines[node.lineno - 1] = line[:end] + b"_" + line[end:]
        return b"".join(lines).decode()

    def check_constants(self, tree: ast.AST, place: Callable[[int], str]) -> None:
        """A misspelt room is no type error, but is known all the same. Raises ProgramError."""
        for line, name, arguments in self._constant_arguments(tree):
            schema = self.tools[name].schema
            if "$ref" in str(schema):  # each call is checked in full when it is made
                continue
            stated = {"properties": schema.get("properties", {})}
            if cause := violation(validator_for(schema)(stated), arguments):
                raise ProgramError(f"{place(line)}: {name}: {cause}")

    def _constant_arguments(self, tree: ast.AST) -> Iterator[tuple[int, str, dict[str, Any]]]:
        for node in ast.walk(tree):
            if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
                continue
            if (name := node.func.id) in self.tools:
                named = {one.arg: one.value for one in node.keywords if one.arg}
                given = self.arguments(name, node.args, named).items()
                constants = {k: v.value for k, v in given if isinstance(v, ast.Constant)}
                yield node.lineno, name, constants


def _parameters(tool: Tool) -> dict[str, Any]:
    """The required ones first."""
    required = tool.schema.get("required", ())
    listed = tool.schema.get("properties", {}).items()
    return dict(sorted(listed, key=lambda item: item[0] not in required))


def _keys(tool: Tool) -> dict[str, str]:
    """The name of each argument, by its name in a program."""
    keys = list(_parameters(tool))
    return dict(zip(_identifiers(keys), keys, strict=True))


def _stub_parameters(tool: Tool) -> Iterator[str]:
    schemas, required, keys = _parameters(tool), tool.schema.get("required", ()), _keys(tool)
    for word, key in keys.items():
        yield f"{word}: {_type(schemas[key])}{'' if key in required else ' = ...'}"
    further = tool.schema.get("additionalProperties", not keys)
    if further is not False or "patternProperties" in tool.schema:
        yield f"**{_identifiers([*keys, '-more'])[-1]}: Any"


def _identifiers(names: Sequence[str], reserved: Collection[str] = ()) -> list[str]:
    """A different one for each. A name that Python allows stays as it is."""

    def is_usable(word: str) -> bool:
        is_plain = word.isidentifier() and word == unicodedata.normalize("NFKC", word)
        return is_plain and not (keyword.iskeyword(word) or word in reserved or word == "__debug__")

    taken, found = set(filter(is_usable, names)), []
    for name in names:
        word = name
        if not is_usable(name):
            letters = unicodedata.normalize("NFKC", name)
            word = "".join(char if f"_{char}".isidentifier() else "_" for char in letters)
            word = word if word.isidentifier() else f"_{word}"
            word = unicodedata.normalize("NFKC", word)
            while word in taken or not is_usable(word):
                word += "_"
            taken.add(word)
        found.append(word)
    return found


def _type(schema: Any) -> str:
    return _TYPES.get(str(schema.get("type")), "Any") if isinstance(schema, Mapping) else "Any"
