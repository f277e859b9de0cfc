"""Guesses from a link's words, arrows and class names whether it leads to the next page of a list."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import lru_cache


class Says(Enum):
    NEXT = auto()
    ARROW = auto()
    DOUBLE_ARROW = auto()  # It means the next page on some sites, and the last on others.
    MORE = auto()
    ELSEWHERE = auto()  # It leads to the first, previous or last page.


_LONGEST_LABEL = 60
_NEXT = re.compile(
    r"""(?x)(?<![^\W\d_])(?:
      next|nxt|forward|older|earlier|continued?|weiter|vor(?:wärts)?\b|n(?:ä|ae)chste|ältere|suiv(?:ant|\b)
    | plus\ ancien|siguiente|sig\b|adelante|antigu[ao]s|successiv|avanti|prossim|pr[óo]xim|seguinte|avançar
    | antig[ao]s|següent|seguent|hurrengo|volgende|verder|oudere|nästa|äldre|neste|næste|ældre|eldre|næsta|seuraava
    | vanhem|järgmi|nākam|kitas\b|toliau|nast[ęe]pn|dalej|starsz|další|starší|ďalš|ďalej|n[aá]sled|sl[j]?ede[ćc]
    | következő|tovább|următo|urmato|înainte|sonraki|ileri|i̇leri|berikut|selanjut|seterus|lanjut|susunod|tiếp
    | trang\ sau|дал(?:ее|ьше|і)|след|впер[её]д|наступн|напред|επόμεν|επομεν|הבא|التالي|بعد|اگل|अगल|পরবর্তী
    )|ถัดไป|ต่อไป|^次|次[のへペ頁]|下一?[页頁]|下一|后一?页|後一?頁|다음|過去の"""
)
_MORE = re.compile(
    r"""(?x)(?<![^\W\d_])(?:
      more|mehr|plus|davantage|más|mais|altri|altro|meer|fler|flere|mere|lisää|więcej|více|viac|több|daha\ fazla
    | lainnya|thêm|ещ[её]|больше|більше|περισσότερα|المزيد|עוד
    )(?![^\W\d_])|もっと|さらに|更多|더\ ?보기"""
)
_ELSEWHERE = re.compile(
    r"""(?x)(?<![^\W\d_])(?:
      prev|back\b|first|last|newer|end\b|zurück|vorherige|erste|letzte|neuere|préc[ée]d|premi[èe]r|derni|anterior
    | primer|primeir|[úu]ltim|precedent|indietro|vorige|laatste|föregående|forrige|sista|siste|sidste|poprzedni
    | ostatni|předchozí|posledn|önceki|пред|назад|последн|перв|конец
    )|前[のへ]|最[初後后]|上一|[首尾末][页頁]|이전|마지막"""
)
_ARROW = re.compile(r"[›>→❯▶►▸⟩〉＞➔➜➝➡⇒⟶⇨]|-+>|=>|(?:chevron|arrow|navigate)_(?:right|forward)")
_DOUBLE_ARROW = re.compile(r"[»≫》⟫⏩]|[›>▶►＞]{2,3}")
_BACK_ARROW = re.compile(r"[‹<←❮◀◄«≪《]+|[›>»▶►]+\||[⏭⇥]")
_ARROW_NAME = re.compile(r"(?:arrow|arr|chevron|angle|caret|triangle)s? (?:\w+ )?(?:right|r)\b|right ?arrow")
_NAME_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_PAGER = re.compile(r"(?i)pagin|pager|paging|page[-_]?(?:nav|link|num|list|bar)|pages\b|load[-_]?more")
_BESIDE = re.compile(r"(?i)carousel|slider|slick|swiper|slideshow|lightbox|calendar|datepicker")
_CURRENT = re.compile(r"(?i)(?<!in)(?:current|active|selected|\bcurr?\b|\bon\b|\bnow\b|this[-_]?page)")
_DISABLED = re.compile(r"(?i)disabled|inactive|unavailable")
_OF_PAGES = re.compile(
    r"(?i)page|p[áa]gina|seite|\bsid[ae]|stron|стран|ページ|[页頁]|페이지|older|results|entries|load|\d"
)
_PAGE_NUMBER = re.compile(r"(?:[^\W\d_]{1,9}\.? ?)?[\[(]?(\d{1,5})[\])]?[.,页頁]?")


@lru_cache(5000)
def label_says(label: str) -> Says | None:
    """Reads a text that is meant for people, such as a link's own or its title."""
    words = label.lower()
    if len(words) > _LONGEST_LABEL:
        return None
    signs = words.replace(" ", "").strip("[]()\ufe0f")
    if _ELSEWHERE.search(words) or _BACK_ARROW.fullmatch(signs):
        return Says.ELSEWHERE
    if _NEXT.search(words):
        return Says.NEXT
    if _ARROW.fullmatch(signs):
        return Says.ARROW
    if _DOUBLE_ARROW.fullmatch(signs):
        return Says.DOUBLE_ARROW
    return Says.MORE if _MORE.search(words) else None


@lru_cache(5000)
def name_says(name: str) -> Says | None:
    """Reads one class, an id, or the name of an icon's file."""
    words = _NAME_BREAK.sub(" ", name[:100]).lower().strip()
    if re.search(r"prev|first|last|newer", words):
        return None if "next" in words else Says.ELSEWHERE
    if re.search(r"next(?! ?(?:js|gen|ui))|older|forward", words) or _NEXT.match(words):
        return Says.NEXT
    if _ARROW_NAME.search(words):
        return Says.DOUBLE_ARROW if re.search("double|angles|chevrons", words) else Says.ARROW
    return Says.MORE if re.search(r"(?:\b|load|show)more\b", words) else None


def page_number(label: str) -> int | None:
    """Reads "2", "[2]" and "Page 2"."""
    found = _PAGE_NUMBER.fullmatch(label)
    return int(found[1]) if found else None


def speaks_of_pages(label: str) -> bool:
    """Tells "Next page" and "Next 20" from "Next", which may as well lead to the next article."""
    return bool(_OF_PAGES.search(label))


def names_pager(names: str) -> bool:
    return bool(_PAGER.search(names))


def names_widget(names: str) -> bool:
    """Tells whether these classes are those of a slider or a calendar, which has a "next" of its own."""
    return bool(_BESIDE.search(names))


def names_current(names: str) -> bool:
    return bool(_CURRENT.search(names))


def names_disabled(names: str) -> bool:
    # A class such as `disabled:opacity-50` only says how the link would look then.
    return any(_DISABLED.search(name) and ":" not in name for name in names.split())
