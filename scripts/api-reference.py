#!/usr/bin/python3
"""Prints docs/api-reference.md, from the schema of `uxfs serve`."""
import json
import pathlib
import textwrap
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]

INTRODUCTION = """# API reference

This page lists what `uxfs serve` takes and gives. [Driving a job from a program](api.md) explains
the protocol. `scripts/api-reference.py` makes this page from `tools/api/schema.json`, which the
method `schema` also returns."""


def name_type(schema: Schema) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#the-type-{name})"
    if "enum" in schema:
        return ", ".join(f"`{json.dumps(value)}`" for value in schema["enum"])
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    return " or ".join(f"array of {name_type(schema['items'])}" if each == "array" else each for each in types)


def rows(schema: Schema, marks_required: bool, prefix: str = "") -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        mark = ", required" if marks_required and name in schema.get("required", []) else ""
        limit = f" At most {field['maximum']:,}." if field.get("maximum", 1 << 53) < 1 << 53 else ""
        yield f"| `{prefix}{name}` | {name_type(field)}{mark} | {field.get('description', '')}{limit} |"
        yield from rows(field, False, f"{prefix}{name}.")
        yield from rows(field.get("items", {}), False, f"{prefix}{name}[].")


def table(heading: str, schema: Schema) -> Iterator[str]:
    if "$ref" in schema:
        yield f"The result is an {name_type(schema)}."
    elif schema["properties"]:
        yield "\n".join([f"| {heading} | type | |", "| --- | --- | --- |", *rows(schema, heading == "parameter")])


def section(title: str, description: str) -> Iterator[str]:
    yield f"### {title}"
    yield textwrap.fill(description, 100)


def paragraphs(schema: Schema) -> Iterator[str]:
    yield from (INTRODUCTION, textwrap.fill(schema["description"], 100), "## Methods")
    for name, method in schema["methods"].items():
        yield from section(name, method["description"])
        yield from table("parameter", method["params"])
        yield from table("result", method["result"])
    yield "## Notifications"
    for name, params in schema["notifications"].items():
        yield from section(name, params["description"])
        yield from table("field", params)
    yield "## Types"
    for name, fields in (schema["$defs"] | {"error": schema["error"]}).items():
        yield from section(f"The type {name}", fields["description"])
        yield from table("field", fields)


source = pathlib.Path(__file__).resolve().parent.parent / "tools/api/schema.json"
print("\n\n".join(paragraphs(json.loads(source.read_text()))))
