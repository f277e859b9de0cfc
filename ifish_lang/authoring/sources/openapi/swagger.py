"""Turns a Swagger 2 document into OpenAPI 3, as far as the import reads it. Its `$ref`s stay valid."""

from __future__ import annotations

from typing import Any

from .document import Document, mapping, sequence, text

_FORM = "application/x-www-form-urlencoded"


def as_openapi(data: dict[str, Any]) -> dict[str, Any]:
    document = Document(data)
    base = text(data.get("basePath"))
    schemes = sorted(map(text, sequence(data.get("schemes"))), key=lambda name: name != "https") or ["https"]
    paths: dict[str, Any] = {}
    for operation in document.operations:
        converted = _operation(document, operation.definition, operation.shared)
        paths.setdefault(operation.path, {})[operation.method.lower()] = converted
    security = {
        name: _scheme(mapping(scheme)) for name, scheme in mapping(data.get("securityDefinitions")).items()
    }
    return data | {
        "servers": [
            {"url": f"{schemes[0]}://{host}{base}" if (host := text(data.get("host"))) else base or "/"}
        ],
        "paths": paths,
        "components": {"securitySchemes": security},
    }


def _scheme(scheme: dict[str, Any]) -> dict[str, Any]:
    if scheme.get("type") == "basic":
        return {"type": "http", "scheme": "basic"}
    return (
        scheme | {"flows": {"clientCredentials": scheme}} if scheme.get("flow") == "application" else scheme
    )


def _operation(document: Document, definition: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    def media_types(key: str) -> list[str]:
        return list(map(text, sequence(definition.get(key, document.data.get(key)))[:20])) or [
            "application/json"
        ]

    given = [
        document.resolve(raw) for level in (shared, definition) for raw in sequence(level.get("parameters"))
    ]
    document.spend(len(given) + len(mapping(definition.get("responses"))))
    body = next((entry for entry in reversed(given) if entry.get("in") == "body"), None)
    request = body and {
        "required": body.get("required"),
        "content": dict.fromkeys(media_types("consumes"), body),
    }
    if fields := {text(entry.get("name")): entry for entry in given if entry.get("in") == "formData"}:
        required = [name for name, entry in fields.items() if entry.get("required") is True]
        kind = (
            "multipart/form-data" if any(fields[name].get("type") == "file" for name in required) else _FORM
        )
        request = {
            "required": True,
            "content": {kind: {"schema": {"properties": fields, "required": required}}},
        }
    replies = {status: document.resolve(raw) for status, raw in mapping(definition.get("responses")).items()}
    return definition | {
        "parameters": [entry | {"schema": entry} for entry in given],  # A parameter has a schema's keywords.
        "requestBody": request,
        "responses": {
            status: reply
            | {"content": dict.fromkeys(media_types("produces"), reply) if "schema" in reply else {}}
            for status, reply in replies.items()
        },
    }
