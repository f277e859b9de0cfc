"""Converts what a fish of format 2 has, where SQL alone cannot."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from ...core.values import decode, encode
from .format_3_specs import names_moved_module, with_current_modules, without_formerly

_BUNDLED = "bundled:"
_IN_HY = "advisors anchors feeds finder homepage opensearch screen study topics web".split()
# The bundled services that had the key `formerly`, since their query is not that of format 1.
_HAD_FORMERLY = {
    "arxiv/search",
    *("openalex/work", "openalex/search"),
    *("semanticscholar/paper", "semanticscholar/preprint", "semanticscholar/search"),
}
# The other bundled YAML services that have gained a revision, together with a var for their `max-pages`.
_PAGED = {
    *("crossref/search", "hackernews/search", "searxng/search", "wikipedia/search"),
    *("semanticscholar/references", "semanticscholar/included-references"),
    *("semanticscholar/citations", "semanticscholar/included-citations"),
}
# These have gained a revision together with new `errors`.
_OF_PUBMED = {"pubmed/paper", "pubmed/search"}
# Revision 1 of these differs from the rule of format 1, so they go over their stored responses again.
_EDITED_IN_FORMAT_2 = {
    "feeds/items",
    "crossref/search",
    *("semanticscholar/references", "semanticscholar/citations"),
}


class _Rule(NamedTuple):
    id: int
    name: str
    spec: str
    is_loaded: bool
    is_of_format_1: bool  # No later release has loaded it, though one may have migrated the fish.


def to_format_3(db: Any) -> None:
    _pass_fetched_feeds(db)
    _mark_optional_questions(db)
    rules = _rules(db)
    specs = db.all("SELECT name, language, source FROM spec")
    own_specs = [spec for spec in specs if not spec[0].startswith(_BUNDLED)]
    # A type or a handler in such Hy is part of the version of other specs' rules too.
    has_new_digests = any(language == "hy" and names_moved_module(text) for _, language, text in own_specs)
    had_formerly = _rewrite_specs(db, own_specs)
    # Of an unloaded spec or of Python objects, nothing tells whether the next definition is the same.
    in_text = {name for name, language, _ in own_specs if language != "live"}
    for rule in rules:
        is_bundled = rule.spec.startswith(_BUNDLED)
        lost_formerly = rule.name in (_HAD_FORMERLY if is_bundled else had_formerly)
        if lost_formerly:
            _keep_applications(db, rule)
        if is_bundled and _has_revision(rule):
            if not (rule.is_of_format_1 and rule.name in _EDITED_IN_FORMAT_2):
                _carry_over(db, rule, "1")
        elif rule.spec in in_text and rule.is_loaded and (lost_formerly or has_new_digests):
            _carry_over(db, rule, "0")
    if has_new_digests:
        _forget_digests(db, ("handlers", "classifier"))
    _mark_bundled_caps(db, rules, [text for _, _, text in own_specs])


def _pass_fetched_feeds(db: Any) -> None:
    """Marks `feeds/seed` as done for the seeds that the crawl has fetched.

    Format 1 lacked that rule. It would ask again for each feed whose body was not kept.
    """
    about = db.value("SELECT about FROM rule WHERE name = 'feeds/robots'")
    if not about or decode(about).get("spec") != f"{_BUNDLED}feeds":
        return
    described = decode(about) | {"description": None, "inputs": ["feed", "sitemap"], "outputs": []}
    db.write(
        "INSERT INTO rule (id, name, version, signature, about, tally, scanned, scan_end, fresh, mark) "
        "VALUES (?, 'feeds/seed', 'format 1', '', ?, '{}', 0, 0, 0, -1) ON CONFLICT DO NOTHING",
        (db.next_id("rule"), encode(described)),
    )
    rule, version = db.one("SELECT id, version FROM rule WHERE name = 'feeds/seed'")
    fetched = db.all(
        "SELECT a.fact, a.started, a.asked, a.finished FROM link seed JOIN fact f ON f.id = seed.target "
        "JOIN application a ON a.fact = f.id JOIN rule r ON r.id = a.rule "
        "WHERE seed.source = 0 AND f.type IN ('feed', 'sitemap') AND r.name = 'web/fetch' AND a.status = 'done' "
        "AND EXISTS (SELECT 1 FROM link l WHERE l.source = f.id AND l.rule = a.rule AND l.retired IS NULL)"
    )
    for fact, *times in fetched:
        is_new = db.write(
            "INSERT INTO application (fact, rule, version, status, started, asked, finished) "
            "VALUES (?, ?, ?, 'done', ?, ?, ?) ON CONFLICT DO NOTHING",
            (fact, rule, version, *times),
        )
        if is_new:
            db.write("DELETE FROM agenda WHERE fact = ? AND rule = ?", (fact, rule))
            _back_fill(db, rule)


def _mark_optional_questions(db: Any) -> None:
    """Notes that the finder's questions are optional, which its spec says only from this format on."""
    if about := db.value("SELECT about FROM rule WHERE name = 'finder/ask'"):
        db.write(
            "UPDATE rule SET about = ? WHERE name = 'finder/ask'",
            (encode(decode(about) | {"optional": True}),),
        )


def _back_fill(db: Any, rule: int) -> None:
    """Has the rule's applications looked over, so that they get the tasks that they need, as for `every`."""
    db.write("UPDATE rule SET scanned = -1, scan_end = (SELECT max(id) FROM fact) WHERE id = ?", (rule,))


def _rules(db: Any) -> list[_Rule]:
    rules = []
    for number, name, text in db.all("SELECT id, name, about FROM rule WHERE version <> ''"):
        about = decode(text)
        if "spec" in about:
            rules.append(
                _Rule(number, name, about["spec"], about["state"] == "active", "merged" not in about)
            )
    return rules


def _has_revision(rule: _Rule) -> bool:
    """Tells whether a bundled rule states revision 1 in the first release of format 3."""
    return rule.spec.removeprefix(_BUNDLED) in _IN_HY or rule.name in _HAD_FORMERLY | _PAGED | _OF_PUBMED


def _rewrite_specs(db: Any, specs: list[tuple[str, str, str]]) -> set[str]:
    """Makes the user's stored specs load in this release. Returns the services that had `formerly`."""
    services: set[str] = set()
    for name, language, text in specs:
        rewritten = without_formerly(language, with_current_modules(text) if language == "hy" else text)
        services.update(rewritten.services)
        if rewritten.text != text:
            db.write("UPDATE spec SET source = ? WHERE name = ?", (rewritten.text, name))
    return services


def _carry_over(db: Any, rule: _Rule, revision: str) -> None:
    """Lets the rule keep its version, though this release works out another. `store/tables/rules.py` says how."""
    db.write("UPDATE rule SET revision = ? WHERE id = ?", (revision, rule.id))


def _keep_applications(db: Any, rule: _Rule) -> None:
    """Lets the applications of earlier versions stand. Only `formerly` could have found their stored responses."""
    version = db.value("SELECT version FROM rule WHERE id = ?", (rule.id,))
    earlier = "rule = ?1 AND version <> ?2 AND version <> ''"
    db.write(
        "DELETE FROM agenda WHERE rule = ?1 AND fresh = 0 AND attempts = 0 "
        f"AND fact IN (SELECT fact FROM application WHERE {earlier})",
        (rule.id, version),
    )
    if db.write(f"UPDATE application SET version = ?2 WHERE {earlier}", (rule.id, version)):
        _back_fill(db, rule.id)


def _forget_digests(db: Any, keys: Collection[str]) -> None:
    """Has each rule that read one of these settings take it as unchanged when it is next loaded."""
    for number, text in db.all("SELECT id, settings FROM rule"):
        settings = [
            {key: None if key in keys else seen for key, seen in reads.items()} for reads in decode(text)
        ]
        db.write("UPDATE rule SET settings = ? WHERE id = ?", (encode(settings), number))


def _mark_bundled_caps(db: Any, rules: list[_Rule], own_texts: list[str]) -> None:
    """Notes that a bundled spec's `max-pages` was not the user's own choice. Only PubMed's could be set."""
    is_set = "pubmed_pages" in db.meta("vars", {}) or any("pubmed_pages" in text for text in own_texts)
    for rule in rules:
        if rule.spec.startswith(_BUNDLED) and not (rule.name == "pubmed/search" and is_set):
            db.write(
                "UPDATE application SET reason = 'capped' WHERE status = 'cut' AND rule = ? AND reason = 'scope'",
                (rule.id,),
            )
