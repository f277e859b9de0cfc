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
    "vars": {},  # that the user has set
    "disabled": [],  # rules that were unloaded singly
    "allowed": [],  # hosts
    "pins": {},  # the origin of each secret
    "unset secrets": [],  # in the latest run
    "parked": {},  # until when each host has asked to be left alone
    "last requests": {},  # when each host was last asked, if its interval had not passed at the end of a run
    "origins": [],  # of the user's seeds
    "asked origins": [],  # those of them that only `get` has named, which a crawl does not enter
    "agent origins": [],  # of the seeds from agents, which open no private address
    "files": {},  # the seeds that are files, each with the folder that it opens
    "seeded": {},  # a mark of each seeded type's definition
    "seed edition": 0,  # how often one of those has changed
    "entities": {},  # the key and the preferred rules of each type that has or had a key
    "felt": {},  # the likes and dislikes of entities, by key
    "listener failures": {},
    "notify": {},  # for each notification: its secret, how far it has told, and which failures
    "made of": "",  # a digest of the rules, types and vars, by which an edit is known
    "refresh ordered": False,  # and put off until the fish is no longer quiet
    "full read ordered": False,  # with that refresh
    "changes since": None,  # the start of the latest run or refresh, or of an earlier one that it went on with
    "rounds": [],  # when each of the latest runs or refreshes began, and whether it was a refresh
    "failed rounds": [],  # when those of them began that have ended with failures
    "quiet": None,  # while the fish works off an edit, which is no news
    "limits": {},  # that the user has given as flags, as they were written
    "own limits": [],  # the attributes of the latest run's `Limits` that the user has set, also in a spec
    "own vars": [],  # those that the user has set, by a flag or in a spec
    "needs": "",  # a digest of the rules and types for which the needs of wants were worked out
    "progress": None,  # of the latest run
    "changes": {},  # for each type, how often one of its facts came or went
}


class StoredSpec(NamedTuple):
    name: str
    language: str
    source: str
    top: bool  # loaded by name, rather than through another spec's `use`
    origin: Json  # for a spec that a rule installed: that rule and its fact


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
        if self[name] != value or name == "vars":  # 1 equals true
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
