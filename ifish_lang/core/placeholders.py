"""Recognises what people and databases write into a key field where they have no key."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from .values import Json, as_text

_LONGEST = 24
_COUNTING_DIGITS = tuple("123456789")  # Most keys begin with one, and no placeholder but a row of nines.
_NO_VALUE = (
    r"[-‐-―−?]*|_+|\.\.+|…|n ?[/.\\-] ?[ad]|n a|\\n|k\. ?a|t[. ]*b[. ]*[acd]|x{4,}|null|undefined|unknown|missing"
    r"|pending|blank|empty|un(assigned|available|specified)|to be (announced|assigned|confirmed|determined)"
    r"|does not apply|not?[ _-]?(applicable|assigned|available|found|given|known|provided|set|specified)"
    r"|not (yet \w+|listed|stated|reported|recorded|entered|supplied)|none (given|provided|listed|available)"
    r"|no[ _](data|value|id|doi|ean|upc|gtin|isbn|issn|sku|number|code|barcode|e-?mail|phone|url|info(rmation)?)"
    r"|(value|ref|name|null|num|div/0|spill|calc|wert|bezug)[!?]|object object|coming soon|n\. ?v\. ?t"
    r"|keine angaben?|nicht (vorhanden|verfügbar|bekannt)|unbekannt|entfällt|inconnue?|non (renseigné|disponibi?le)"
    r"|sin datos|no (disponible|aplica)|desconocido|onbekend|нет данных|н/д|不明|暂无|なし|없음"
)
# These are also row 0 of a table, Namibia, and the names of packages. Codes of two digits often begin at 00.
_PERHAPS_A_VALUE = r"0|0[0 .-]{2,}|9{8,}|-1|na|nan|nil|none|xxx|s/n|keine|ohne|aucune?|нет|无"
_PLACEHOLDER = re.compile(rf"[(\[<#]?(?:(?P<doubtful>{_PERHAPS_A_VALUE})|{_NO_VALUE})\.?[)\]>]?")
REAL = "real"
DOUBTFUL = "doubtful"
PLACEHOLDER = "placeholder"


def standing_of(item: Json) -> str:
    """Returns whether the value of a key field is real, is a placeholder, or could be either."""
    if type(item) is not str:
        return DOUBTFUL if type(item) in (int, float) and item in (0, -1) else REAL
    if len(text := item.strip()) > _LONGEST or (text.startswith(_COUNTING_DIGITS) and text.strip("9")):
        return REAL
    found = _PLACEHOLDER.fullmatch(" ".join(text.lower().split()))
    if not found or text in ("#", "."):
        return REAL
    return DOUBTFUL if found["doubtful"] else PLACEHOLDER


def are_one_thing(records: Iterable[Json], key: Iterable[str]) -> bool:
    """Tells whether records that share a doubtful key describe one thing, which shows that the key is real.

    They may differ in no text and no key. Numbers may differ if a text that two of them have agrees.
    """
    held: dict[str, list[Json]] = defaultdict(list)
    for record in records:
        for name, value in record.items():
            if value not in (None, "", []):
                held[name].append(value)
    differing = {name for name, values in held.items() if len(set(map(as_text, values))) > 1}
    texts = {name for name, values in held.items() if sum(map(_is_text, values)) > 1}
    return not differing or (bool(texts - {*key}) and differing.isdisjoint({*texts, *key}))


def _is_text(value: Json) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value))
