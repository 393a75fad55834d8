"""The registry's JSON Schema, for editors."""

from typing import Any

from twinhook.registry.definition import REGISTRY


def json_schema() -> dict[str, Any]:
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": "twinhook registry", **REGISTRY.schema()}
