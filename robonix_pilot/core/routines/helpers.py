"""The functions that the programs of one routines file share."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from robonix_pilot.settings.yaml_file import Node


class Helpers:
    """The constructor raises ConfigError."""

    def __init__(self, node: Node | None = None, code: str = "") -> None:
        self._node = node
        self._lines = code.encode().splitlines()  # as Python counts them, and `str` does not
        self._statements: dict[str, ast.stmt] = {}  # by the name that each defines
        try:
            tree = ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "it cannot be read")
            raise self._error(line or 1, cause) from None
        for statement in tree.body:
            self._add(statement)
        self._uses = {name: _names_in(one) for name, one in self._statements.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._statements

    def error_about(self, name: str, cause: str) -> Exception:
        return self._error(self._statements[name].lineno, cause)

    def needed_by(self, program: str) -> str:
        """Only those, so that a helper which a rule denies stops no other routine."""
        wanted, found = _names_in(ast.parse(program)), set[str]()
        while new := (wanted & self._statements.keys()) - found:
            found |= new
            wanted = {name for helper in new for name in self._uses[helper]}
        statements = dict.fromkeys(one for name, one in self._statements.items() if name in found)
        lines = (
            line for one in statements for line in self._lines[one.lineno - 1 : one.end_lineno]
        )
        return "".join(f"{line.decode()}\n" for line in lines)

    def _add(self, statement: ast.stmt) -> None:
        line, earlier = statement.lineno, self._statements.values()
        if any(one.end_lineno == line for one in earlier):
            raise self._error(line, "give each definition a line of its own")
        if not (names := list(names_defined_by(statement))) or _acts_when_defined(statement):
            cause = "only functions, constants and imports can stand here"
            raise self._error(line, f"{cause}; put a call inside a function")
        for name in names:
            if name in self._statements:
                raise self._error(line, f"'{name}' is defined twice")
            self._statements[name] = statement

    def _error(self, line: int, cause: str) -> Exception:
        assert self._node
        return self._node.error_in_line(line, cause)


def names_defined_by(statement: ast.stmt) -> Iterator[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            yield name
        case ast.AnnAssign(target=ast.Name(id=name), value=value) if value:
            yield name
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            yield from (one.asname or one.name.partition(".")[0] for one in names)


def describe_line(helpers: str, line: int) -> str:
    """`line` counts through the helpers, and then through the program."""
    if line > (before := helpers.count("\n")) or not helpers:
        return f"line {line - before}"
    statement = next(one for one in reversed(ast.parse(helpers).body) if one.lineno <= max(line, 1))
    return f"line {line - statement.lineno + 1} of the helper {next(names_defined_by(statement))}"


def _acts_when_defined(statement: ast.stmt) -> bool:
    """Such a call would be made before the first line of each routine."""
    at_once: list[ast.AST] = [statement]
    if isinstance(statement, ast.FunctionDef):
        if statement.decorator_list:
            return True
        at_once = [statement.args, *filter(None, [statement.returns])]
    return any(isinstance(node, ast.Call) for part in at_once for node in ast.walk(part))


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
