"""Reduce a JSON Schema to what every server accepts. Calls are validated against the original."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

_KEPT = ("type", "description", "enum", "default")
_BOUNDS = ("minimum", "maximum", "minItems", "maxItems")
_DESCRIBED = ("pattern", "format", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_REPEATED = (*_BOUNDS, "default")
_MAX_BOUND = 10**9  # past this it is the range of a type, and tells the model nothing
_MAX_COUNT = 64  # llama.cpp unrolls counts into its grammar
_MAX_REFERENCES = 200
_MAX_DEPTH = 24


def simplify(schema: Mapping[str, Any], *, any_enum: bool = False) -> dict[str, Any]:
    """Some servers take only text in an enum. Without `any_enum`, other choices are described."""
    simple = _Simplifier(schema, any_enum).node(schema, 0)
    # OpenAI refuses alternatives at the top, so their properties are offered side by side.
    for option in simple.pop("anyOf", ()):
        simple["properties"] = {**option.get("properties", {}), **simple.get("properties", {})}
    return {**simple, "type": "object", "properties": simple.get("properties", {})}


def for_tool_list(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Ollama and many chat templates drop bounds and defaults, so the descriptions repeat them."""
    simple = simplify(schema)
    _repeat_bounds(simple)
    return simple


def _repeat_bounds(node: dict[str, Any]) -> None:
    # A template may show no more of an argument than its own description.
    parts = [("", node), *(("", option) for option in node.get("anyOf", ()))]
    parts += [("each item: ", node["items"])] if "items" in node else []
    _describe(
        node,
        [
            f"{prefix}{key} {json.dumps(part[key], ensure_ascii=False)}"
            for prefix, part in parts
            for key in _REPEATED
            if key in part
        ],
    )
    for _, part in parts:
        for inner in part.get("properties", {}).values():
            _repeat_bounds(inner)


def _describe(node: dict[str, Any], facts: list[str]) -> None:
    if facts:
        node["description"] = f"{node.get('description', '')} ({', '.join(facts)})".lstrip()


class _Simplifier:
    def __init__(self, root: Mapping[str, Any], any_enum: bool) -> None:
        self._any_enum = any_enum
        self._root = root
        self._references_left = _MAX_REFERENCES
        self._inside: list[str] = []

    def node(self, node: Any, depth: int) -> dict[str, Any]:
        if not isinstance(node, Mapping) or depth > _MAX_DEPTH:
            return {}
        simple = self._own(node)
        if isinstance(properties := node.get("properties"), Mapping):
            simple["properties"] = {k: self.node(v, depth + 1) for k, v in properties.items()}
        if isinstance(extra := node.get("additionalProperties"), Mapping):
            simple["additionalProperties"] = self.node(extra, depth + 1) or True
        elif isinstance(extra, bool):
            simple["additionalProperties"] = extra
        if required := _list(node.get("required")):
            simple["required"] = required

        bases = [self.node(base, depth + 1) for base in _list(node.get("allOf"))]
        if isinstance(node.get("$ref"), str):
            bases.append(self._follow(node["$ref"], depth))
        options = _list(node.get("anyOf")) or _list(node.get("oneOf"))
        if isinstance(simple.get("type"), list | tuple):
            options = [{"type": kind, "items": node.get("items")} for kind in simple.pop("type")]
        options = [self.node(option, depth + 1) for option in options]
        options = [option for option in options if option and option.get("type") != "null"]
        if len(options) > 1:
            simple["anyOf"] = options
        else:
            bases += options
        for base in bases:
            simple = _merge(base, simple)

        if simple.get("type") == "array":
            items = node.get("items") or node.get("prefixItems")
            first = self.node((_list(items) or [items])[0], depth + 1)
            simple["items"] = first or simple.get("items") or {"type": "string"}
        return simple

    def _own(self, node: Mapping[str, Any]) -> dict[str, Any]:
        simple = {key: node[key] for key in _KEPT if node.get(key) is not None}
        if "const" in node:
            simple["enum"] = [node["const"]]
        if not simple.get("enum", True):
            del simple["enum"]  # no grammar can be made of it
        for key in _BOUNDS:
            limit = _MAX_COUNT if key.endswith("Items") else _MAX_BOUND
            if isinstance(node.get(key), int | float) and abs(node[key]) <= limit:
                simple[key] = node[key]
        described = [f"{key} {json.dumps(node[key])}" for key in _DESCRIBED if key in node]
        choices = _list(simple.get("enum"))
        if not self._any_enum and not all(isinstance(choice, str) for choice in choices):
            described.insert(0, f"one of {json.dumps(simple.pop('enum'))}")
        _describe(simple, described)
        return simple

    def _follow(self, reference: str, depth: int) -> dict[str, Any]:
        self._references_left -= 1
        if reference in self._inside or self._references_left < 0:
            return {"type": "object"}
        target: Any = self._root if reference.startswith("#") else None
        for step in reference.split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            target = target.get(key) if isinstance(target, Mapping) else None
        self._inside.append(reference)
        simple = self.node(target, depth + 1)
        self._inside.pop()
        return simple


def _list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else []


def _merge(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = {**base, **own}
    if "description" in own and str(base.get("description")).startswith("("):  # only limits
        merged["description"] = f"{own['description']} {base['description']}"
    if "properties" in base and "properties" in own:
        merged["properties"] = {**base["properties"], **own["properties"]}
    if "required" in base and "required" in own:
        merged["required"] += [name for name in base["required"] if name not in own["required"]]
    return merged
