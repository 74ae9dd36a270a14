"""The tools as a program's functions, and what can be known of its calls before it runs."""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jsonschema.validators import validator_for

from robonix_pilot.core.chat import Tool
from robonix_pilot.core.ports import ProgramError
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
        self.tools = {_function_name(tool.name): tool for tool in tools}

    def stubs(self, variables: Sequence[str]) -> str:
        """For the type checker."""
        lines = ["from typing import Any", *(f"{name}: Any = ..." for name in variables)]
        for name, tool in self.tools.items():
            required = tool.schema.get("required", ())
            listed = [
                f"{_identifier(key)}: {_type(schema)}{'' if key in required else ' = ...'}"
                for key, schema in _parameters(tool).items()
            ]
            is_open = not listed and tool.schema.get("additionalProperties") is not False
            lines.append(
                f"def {name}({'**more: Any' if is_open else ', '.join(listed)}) -> Any: ..."
            )
        return "\n".join(lines)

    def arguments(
        self, name: str, unnamed: Sequence[Any], named: Mapping[str, Any]
    ) -> dict[str, Any]:
        """By the schema's names. Raises TypeError."""
        keys = {_identifier(key): key for key in _parameters(self.tools[name])}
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

    def check_constants(self, tree: ast.AST) -> None:
        """A misspelt room is no type error, but is known all the same. Raises ProgramError."""
        for line, name, arguments in self._constant_arguments(tree):
            schema = self.tools[name].schema
            if "$ref" in str(schema):  # each call is checked in full when it is made
                continue
            stated = {"properties": schema.get("properties", {})}
            if cause := violation(validator_for(schema)(stated), arguments):
                raise ProgramError(f"line {line}: {name}: {cause}")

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


def _type(schema: Any) -> str:
    return _TYPES.get(str(schema.get("type")), "Any") if isinstance(schema, Mapping) else "Any"


def _function_name(name: str) -> str:
    return f"{name}_" if hasattr(builtins, name) else _identifier(name)


def _identifier(name: str) -> str:
    plain = re.sub(r"\W|^(?=\d)", "_", name)
    return f"{plain}_" if keyword.iskeyword(plain) else plain
