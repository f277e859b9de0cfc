"""Turns text into TeX, and back. Mathematics between dollar signs stays as it is, either way."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate

_NAMED = {
    # BibTeX counts a brace even after a backslash, so a lone \{ would swallow the next entry.
    "{": "textbraceleft",
    "}": "textbraceright",
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
}
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_"} | {sign: f"\\{name}{{}}" for sign, name in _NAMED.items()}
)
_COMMANDS = {f"\\{name}": sign for sign, name in _NAMED.items()} | {
    **{f"\\{sign}": sign for sign in "&%$#_{} "},
    **{f"\\{name}": name for name in ("TeX", "LaTeX", "BibTeX")},
    "\\\\": " ",
    "\\textquotesingle": "'",
    "\\textquotedbl": '"',
    "\\textbar": "|",
    "\\textunderscore": "_",
    "{": "",
    "}": "",
    "~": " ",
    "--": "–",
    "---": "—",
    "``": "“",
    "''": "”",
    "{''}": "”",
}
_VERBATIM_SIGNS = {name: sign for sign, name in _NAMED.items()} | {
    "textunderscore": "_",
    "textendash": "-",
    "textbar": "|",
    "slash": "/",
    "sim": "~",
    "lt": "<",
    "gt": ">",
    "langle": "<",
    "rangle": ">",
    "lbrack": "[",
    "rbrack": "]",
}
_MATHEMATICAL = frozenset(
    """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi rho
    varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi
    Omega ell hbar infty partial nabla aleph emptyset prime dagger star ast circ bullet odot oplus otimes times div
    cdot cdots ldots dots pm mp le leq ge geq ll gg ne neq sim simeq approx cong equiv propto lesssim gtrsim perp
    parallel mid in notin subset subseteq supset supseteq cup cap setminus wedge vee neg forall exists to mapsto
    rightarrow leftarrow leftrightarrow Rightarrow Leftarrow Leftrightarrow longrightarrow uparrow downarrow sum
    prod int oint sqrt frac binom log ln exp sin cos tan min max lim sup inf det dim deg mod bmod pmod left right
    langle rangle lfloor rfloor lceil rceil bar hat tilde vec dot ddot overline underline widetilde widehat mathrm
    mathbf mathit mathsf mathtt mathcal mathbb mathfrak boldsymbol operatorname text textrm textit textbf rm bf it
    cal quad , ; ! | { } %""".split()
) | {" "}
# As in Pandoc, "$5 or $6" is no formula: no space stands inside either sign, and no digit follows.
_MATH = r"\$(?!\s)(?:\\.|[^$\\]){1,400}(?<!\s)\$(?!\d)"
_LIGATURE = re.compile(r"([-`'])(?=\1)|&(?=\w+;)")  # -- would be read as a dash, and &lt; as a sign
_TOKEN = re.compile(
    rf"""{_MATH}
    | \\(?:[`'^"~=.]|[uvHcdbkr](?![a-zA-Z]))\ ?(?:\{{\\?[a-zA-Z]\}}|\\[ij]\b\ ?|[a-zA-Z])  # an accent
    | \\[a-zA-Z]+\ ? | \\. | \{{''\}} | [{{}}] | (?<=[\w.])~ | ---? | `` | ''""",
    re.VERBOSE,
)


def is_balanced(text: str) -> bool:
    depths = [0, *accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", text))]
    return min(depths) == depths[-1] == 0


def _is_safe_math(formula: str) -> bool:
    bare = re.sub(r"\\([a-zA-Z]+|.)", " ", formula)
    return (
        _MATHEMATICAL.issuperset(re.findall(r"\\([a-zA-Z]+|.)", formula))
        and is_balanced(formula)
        and is_balanced(bare)
        and not re.search(r"[%#&@]|\^\^|__|[_^]\$", bare)  # TeX reads ^^5c as a backslash
        and ("\\" in formula or not re.search(r" [a-z]{2,} ", formula))  # "US$/kg or AU$"
    )


def encode(text: str) -> str:
    return "".join(
        part if place % 2 and _is_safe_math(part) else _LIGATURE.sub(r"\g<0>{}", part.translate(_ESCAPES))
        for place, part in enumerate(re.split(f"({_MATH})", text))
    )


def decode(text: str) -> str:
    """Turns TeX into text. pylatexenc gets single commands, since it is slow on an abstract and ends at a bare %."""
    return _TOKEN.sub(lambda token: _decoded(token[0]), text)


def decode_verbatim(text: str) -> str:
    """Reads a DOI or a URL, in which only escapes are TeX: two hyphens or a tilde stay as they are."""
    text = re.sub(r"\$(\\?[<>_]|\\[a-z]+)\$", r"\1", text)
    text = re.sub(r"\\+([a-zA-Z]+) ?", lambda command: _VERBATIM_SIGNS.get(command[1], ""), text)
    return re.sub(r"[\\{}]", "", text)


@lru_cache(4096)
def _decoded(token: str) -> str:
    if token.startswith("$"):
        return token
    if (known := _COMMANDS.get(token, _COMMANDS.get(token.rstrip()))) is not None:
        return known
    from pylatexenc.latex2text import LatexNodes2Text

    try:
        return unicodedata.normalize("NFC", LatexNodes2Text().latex_to_text(f"{token.rstrip()}{{}}{{}}"))
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        # The library misses a command's arguments.
        return ""
