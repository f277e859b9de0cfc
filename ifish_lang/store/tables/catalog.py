"""Stores what a fish is told, which is its specs, vars, types and seeds, and what rules keep in it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

from ...core.types import TypeInfo, Types
from ...core.values import Json, encode
from ..db.database import Database
from .failures import has_failures

ROUNDS_KEPT = 200
# The small things that `catalog[name]` gives and sets, each as it is in a new fish.
_ENTRIES: dict[str, Json] = {
    "vars": {},  # The user has set these.
    "disabled": [],  # These rules were unloaded singly.
    "allowed": [],  # The user has allowed these hosts.
    "pins": {},  # It has the origin of each secret.
    "unset secrets": [],  # The latest run lacked these.
    "parked": {},  # It says until when each host has asked to be left alone.
    "last requests": {},  # It says when each host was last asked, if its interval outlasted the run.
    "origins": [],  # The user's seeds have these.
    "asked origins": [],  # Only `get` has named these, so a crawl does not enter them.
    "agent origins": [],  # The seeds from agents have these, which open no private address.
    "files": {},  # It has the seeds that are files, each with the folder that it opens.
    "seeded": {},  # It has a mark of each seeded type's definition.
    "seed edition": 0,  # It counts how often one of those has changed.
    "entities": {},  # It has the key and the preferred rules of each type that has or had a key.
    "felt": {},  # It has the likes and dislikes of entities, by key.
    "listener failures": {},
    "notify": {},  # It has each notification's secret, how far it has told, and which failures.
    "made of": "",  # It is a digest of the rules, types and vars, by which an edit is known.
    "refresh ordered": False,  # It is put off until the fish is no longer quiet.
    "full read ordered": False,  # It goes with that refresh.
    "changes since": None,  # It is the start of the latest run or refresh, or of the one that it resumed.
    "rounds": [],  # It says when each of the latest runs or refreshes began, and whether it was a refresh.
    "failed rounds": [],  # It says when those of them began that have ended with failures.
    "quiet": None,  # It is set while the fish works off an edit, which is no news.
    "limits": {},  # The user has given these as flags, and they are kept as written.
    "own limits": [],  # The user has set these attributes of the latest run's `Limits`, also in a spec.
    "own vars": [],  # The user has set these, by a flag or in a spec.
    "needs": "",  # It is a digest of the rules and types for which the needs of wants were worked out.
    "progress": None,  # It is that of the latest run.
    "changes": {},  # It counts how often a fact of each type came or went.
}


class StoredSpec(NamedTuple):
    name: str
    language: str
    source: str
    top: bool  # It was loaded by name, rather than through another spec's `use`.
    origin: Json  # If a rule installed the spec, it names that rule and its fact.


class Catalog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def specs(self) -> list[StoredSpec]:
        rows = self._db.all("SELECT name, language, source, top, origin FROM spec ORDER BY position")
        return [
            StoredSpec(n, lang, src, bool(top), json.loads(origin or "null"))
            for n, lang, src, top, origin in rows
        ]

    def save_specs(self, specs: list[StoredSpec]) -> None:
        if specs != self.specs():
            self._db.write("DELETE FROM spec")
            self._db.write_many(
                "INSERT INTO spec VALUES (?, ?, ?, ?, ?, ?)",
                [
                    (s.name, i, s.language, s.source, int(s.top), s.origin and encode(s.origin))
                    for i, s in enumerate(specs)
                ],
            )

    def type_definitions(self) -> dict[str, Json]:
        return {name: json.loads(text) for name, text in self._db.all("SELECT name, definition FROM type")}

    def save_type_definitions(self, definitions: Mapping[str, Json]) -> None:
        if definitions != self.type_definitions():
            self._db.write("DELETE FROM type")
            self._db.write_many(
                "INSERT INTO type VALUES (?, ?)", [(n, encode(d)) for n, d in definitions.items()]
            )

    def types(self) -> Types:
        """Returns the types' ancestry and keys, without anything that would run."""
        return Types(
            {
                name: TypeInfo(
                    info.get("is"),
                    None,
                    info.get("key", ()),
                    info.get("prefer", ()),
                    info.get("document", False),
                    info.get("alike", {}),
                    info.get("distinct", ()),
                    info.get("known-by", ()),
                )
                for name, info in self.type_definitions().items()
            }
        )

    def __getitem__(self, name: str) -> Json:
        return self._db.meta(name, copy(_ENTRIES[name]))

    def __setitem__(self, name: str, value: Json) -> None:
        if self[name] != value or name == "vars":  # 1 equals true.
            self._db.set_meta(name, value)

    def start_run(self, started: float) -> int:
        number = self._db.next_id("run")
        self._db.write("INSERT INTO run VALUES (?, ?, NULL, NULL)", (number, started))
        return number

    def note_round(self, started: float, is_refresh: bool) -> None:
        if self["rounds"] and has_failures(self._db):
            self["failed rounds"] = [*self["failed rounds"], self["rounds"][-1][0]][-ROUNDS_KEPT:]
        self["rounds"] = [*self["rounds"], [started, is_refresh]][-ROUNDS_KEPT:]

    def has_run(self) -> bool:
        return self._db.one("SELECT 1 FROM run LIMIT 1") is not None

    def was_killed(self, run: int) -> bool:
        return self._db.one("SELECT 1 FROM run WHERE id = ? AND ended IS NULL", (run,)) is not None

    def end_run(self, number: int, ended: float, summary: Json) -> None:
        self._db.write("UPDATE run SET ended = ?, summary = ? WHERE id = ?", (ended, encode(summary), number))

    def state(self, name: str, default: Json = None) -> Json:
        text = self._db.value("SELECT value FROM state WHERE name = ?", (name,))
        return default if text is None else json.loads(text)

    def set_state(self, name: str, value: Json) -> None:
        self._db.write(
            "INSERT INTO state VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            (name, encode(value)),
        )
