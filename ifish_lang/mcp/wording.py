"""Rewords advice that was written for the command line, so that a model can act on it."""

from __future__ import annotations

import re
from collections.abc import Collection

from ..core.values import Json

# This finds a command, or a flag with its placeholder.
_TERMINAL_WORDS = re.compile(
    r"`ifish (?P<command>[a-z-]+)[^`]*`|(?<![^ (`])--(?P<flag>[a-z][a-z-]+)(?: [A-Z]+\b(?!=))?"
)
_ASK_AGAIN = "call `get` for these values, which tries again and gives `reasons`"
_REMEDIES = {"failed": _ASK_AGAIN, "waiting": _ASK_AGAIN, "untried": _ASK_AGAIN, "doubted": _ASK_AGAIN}


def for_agent(text: str, arguments: Collection[str], tools: Collection[str]) -> str:
    """Names an argument or a tool where one does the same, and says that the rest is for the user to do."""
    for_user: list[str] = []

    def reworded(found: re.Match[str]) -> str:
        if found["flag"] in arguments:
            return f"`{found['flag']}`"
        if found["command"] in tools:
            return f"the tool `{found['command']}`"
        for_user.append(f"--{found['flag']}" if found["flag"] else found[0])
        return found[0]

    text = _TERMINAL_WORDS.sub(reworded, text)
    if not for_user:
        return text
    named = " or ".join(dict.fromkeys(for_user))
    return (
        f"{text.removesuffix('.')}. No tool has {named}: pass this on to the user, who has the command line."
    )


def with_advice_for_agent(answer: Json, arguments: Collection[str], tools: Collection[str]) -> Json:
    """Returns the answer with its remedies, reasons and notes reworded. Its rows stay as they are."""

    def reworded(text: str) -> str:
        return for_agent(text, arguments, tools)

    answer = dict(answer)
    if state := answer.get("completeness"):
        gaps = [
            gap | {"remedy": _REMEDIES.get(gap["kind"]) or reworded(gap["remedy"])}
            for gap in state["reasons"]
        ]
        answer["completeness"] = state | {"reasons": gaps}
    if reasons := answer.get("reasons"):
        answer["reasons"] = [reason | {"detail": reworded(reason["detail"] or "")} for reason in reasons]
    for name in answer.keys() & {"notes", "remarks", "warnings"}:
        answer[name] = [reworded(note) if isinstance(note, str) else note for note in answer[name]]
    return answer
