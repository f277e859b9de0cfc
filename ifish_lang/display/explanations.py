"""Shows an explanation as a tree for people, or as a graph for Graphviz."""

from __future__ import annotations

from collections import defaultdict

from ..core.values import Json
from ..store.queries.provenance import Explanation
from .text import harmless, one_line

_DEEPEST_INDENT = 48
_LONGEST_CHAIN = 60


def _label(fact: Json, width: int = 110) -> str:
    retired = f"  (retired {fact['retired']})" if fact["retired"] else ""
    return f"{one_line(fact['type'])} {one_line(fact['data'], width)}  #{fact['id']}{retired}"


def _caption(link: Json) -> str:
    if name := link.get("with"):
        return one_line(
            f"{link['rule']}, also with " + ("another record of its input" if name == "input" else name)
        )
    note = (
        link["note"].get("text")
        if isinstance(link["note"], dict) and "text" in link["note"]
        else link["note"]
    )
    parts = [
        link["rule"],
        link["url"],
        note and f'"{one_line(note, 160 if isinstance(link["note"], str) else 60)}"',
        link["last_seen"],
        link.get("more_parents") and f"({link['more_parents']:,} more parents; --all shows them)",
    ]
    return "  ".join(one_line(part, 300) for part in parts if part)


def as_tree(explanation: Explanation, everything: bool = False) -> str:
    """Returns a tree that explains each fact once. It loops, since a chain can be longer than Python's stack."""
    facts = {fact["fact"]: fact for fact in explanation.facts}
    incoming = defaultdict(list)
    for link in explanation.links:
        incoming[link["target"]].append(link)
    lines: list[str] = []
    explained: set[int] = set()
    # A line of text, or a fact to explain: (fact, prefix of its line, prefix of the lines under it, level).
    stack: list[str | tuple[int, str, str, int]] = [
        (subject, "", "", 0) for subject in reversed(explanation.subjects)
    ]
    while stack:
        entry = stack.pop()
        if isinstance(entry, str):
            lines.append(entry)
            continue
        fact_id, lead, indent, level = entry
        if level == _LONGEST_CHAIN and not everything:
            fact_id, skipped = _near_the_seed(fact_id, incoming)
            lines += [f"{lead}… {skipped:,} more steps; --all shows them"] if skipped else []
        fact = facts[fact_id]
        links = incoming[fact_id]
        if not level and lines:
            lines.append("")
        seeded = [link["rule"] for link in links] == ["seed"] and level
        again = fact_id in explained and level
        lines.append(lead + _label(fact) + ("  (seed)" if seeded else "  (see above)" if again else ""))
        if seeded or again:
            continue
        explained.add(fact_id)
        indent = indent[:_DEEPEST_INDENT]
        below: list[str | tuple[int, str, str, int]] = []
        for index, link in enumerate(links):
            last = index == len(links) - 1 and not fact["more_sources"]
            inner = indent + ("   " if last else "│  ")
            below.append(f"{indent}{'└─' if last else '├─'} {_caption(link)}")
            if link["source"]:
                below.append((link["source"], f"{inner}from ", inner, level + 1))
            if (origin := link.get("installed_by")) and origin["fact"] in facts:
                below.append(
                    (
                        origin["fact"],
                        f"{inner}a rule installed by {one_line(origin['rule'])} on ",
                        inner,
                        level + 1,
                    )
                )
        if fact["more_sources"]:
            below.append(
                f"{indent}└─ … and {fact['more_sources']:,} more" + ("" if level else "; --all shows them")
            )
        stack.extend(reversed(below))
    return "\n".join(lines) + "\n"


def _near_the_seed(fact_id: int, incoming: dict[int, list[Json]]) -> tuple[int, int]:
    """Follows the shortest path to a few steps before its end."""
    path = {fact_id: None}
    while (links := incoming[fact_id]) and links[0]["source"] and links[0]["source"] not in path:
        fact_id = links[0]["source"]
        path[fact_id] = None
    skipped = max(0, len(path) - 4)
    return list(path)[skipped], skipped


def as_dot(explanation: Explanation) -> str:
    def quoted(text: str) -> str:
        return '"' + harmless(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

    lines = ["digraph why {", "  rankdir=LR;", "  node [shape=box];", '  0 [label="start", shape=plaintext];']
    for fact in explanation.facts:
        style = ", style=bold" if fact["fact"] in explanation.subjects else ""
        lines.append(f"  {fact['fact']} [label={quoted(_label(fact, 60))}{style}];")
    for link in explanation.links:
        attributes = f"label={quoted(link['rule'])}, tooltip={quoted(_caption(link))}"
        lines.append(f"  {link['source'] or 0} -> {link['target']} [{attributes}];")
    return "\n".join([*lines, "}", ""])
