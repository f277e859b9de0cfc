"""Makes one record for a page, of its heading, structured data, labelled values, and what its markup names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...content.markup import Element
from ...core.values import Json
from ...lang.templates.selectors import Match, Reply
from .columns import Column, Listing, is_url, spread
from .controls import control_columns, labels_a_control
from .json_lists import step
from .leaves import children_of, labels_in
from .names import field_name, key_name
from .repeats import has_aside_name, is_aside
from .row_fields import FieldFinder, Found, Part, Record
from .sale_columns import with_current_price
from .selector import Selector
from .subjects import about_others
from .table_fields import table_fields
from .tables import read_table
from .texts import key
from .xpaths import literal

_SCRIPT = 'script[type="application/ld+json"]'
_ABOUT_THE_SITE = re.compile(r"Web[Ss]ite|\w*Page|Organization|\w*List|ImageObject|SiteNavigation\w*|WP\w+")
_BESIDE = (
    "Person",
    "VideoObject",
    "Article",
    "BlogPosting",
    "NewsArticle",
)  # Another entity is more telling.
_THING = re.compile(r"Product|Recipe|\w*Event|Book|Movie|Course|\w*Posting|\w*Article")
_SKIPPED_KEYS = (
    "publisher",
    "isPartOf",
    "mainEntityOfPage",
    "potentialAction",
    "review",
    "comment",
    "video",
    "breadcrumb",
)
_PLAIN_NAMES = ("offers", "aggregateRating", "address", "geo")  # Their values need no prefix.
_METAS = {
    "title": ("h1", 'meta[property="og:title"]::attr(content)', "title"),
    "description": (
        "meta[name=description]::attr(content)",
        'meta[property="og:description"]::attr(content)',
    ),
    "image": ('meta[property="og:image"]::attr(content)',),
    "published": ('meta[property="article:published_time"]::attr(content)',),
    "author": ("meta[name=author]::attr(content)",),
    "price": ('meta[property="product:price:amount"]::attr(content)',),
}
_COMMENTS = re.compile(r"(?i)comments|comment-?list|reviews|responses|replies|feedback|kommentare")
_MOST_PAGES = 20
_MOST_NAMED = 15  # No more fields than these are taken for their class alone.


def _type_of(entity: Json) -> str:
    kind = entity.get("@type") if isinstance(entity, dict) else None
    kind = kind[0] if isinstance(kind, list) and kind else kind
    return kind if isinstance(kind, str) and re.fullmatch(r"\w+", kind) else ""


def main_entity(page: Reply) -> tuple[str, list[Json]]:
    """Gives the type of what the page's JSON-LD is about, and its entities of that type."""
    entities = Selector("css", _SCRIPT, 0, json='[@, "@graph"][]').matches(page)
    kinds = [kind for kind in map(_type_of, entities) if kind and not _ABOUT_THE_SITE.fullmatch(kind)]
    kind = min(kinds, key=lambda kind: (kind in _BESIDE, kind == "Person"), default="")
    return kind, [entity for entity in entities if kind and _type_of(entity) == kind]


def _paths(value: Json, path: str, name: str, depth: int = 0) -> Iterator[tuple[str, str, bool]]:
    """Yields the path and name of each value, and whether it is a list. One object counts as a list of one."""
    items = value if isinstance(value, list) else [value]
    is_list = isinstance(value, list) and len(value) > 1 and name != "image"
    if not any(isinstance(item, dict) for item in items):
        yield path, name, is_list
        return
    for own, inner in next(item for item in items if isinstance(item, dict)).items() if depth < 3 else ():
        is_detail = (name == "image" and own != "url") or (is_list and own == "url")
        if own[:1] == "@" or own in _SKIPPED_KEYS or is_detail:
            continue
        is_main = bool(name) and own in ("name", "text", "url" if name == "image" else "value")
        is_plain = not name or (name in _PLAIN_NAMES and own not in ("url", "name"))
        inner_name = key_name(own) if is_plain else name if is_main else f"{name}_{key_name(own)}"
        inner_path = f"{path}[].{step(own)}" if depth else f"{path}.{step(own)}"
        for found, found_name, many in _paths(inner, inner_path, inner_name, depth + 1):
            yield found, found_name, many or (is_list and name != "offers")


def _structured(pages: Sequence[Reply]) -> Iterator[Column]:
    found: dict[str, Column] = {}
    for page in pages:
        kind, entities = main_entity(page)
        start = f"""[@, "@graph"][] | [?contains(to_array("@type"), '{kind}')]"""
        for path, name, many in _paths(entities[0], start, "") if entities else ():
            selector = Selector("css", _SCRIPT, 0, json=f"{path}[]")
            values = selector.matches(page)
            has_markup = any(isinstance(value, str) and re.search(r"</\w|&#?\w+;", value) for value in values)
            column = found.setdefault(path, Column(name, selector, is_typed=name != "price"))
            column.many |= many
            column.selector = replace(column.selector, has_markup=column.selector.has_markup or has_markup)
    yield from found.values()


def _microdata(root: Element) -> Iterator[Column]:
    for element in root.xpath("//*[@itemprop][not(@itemscope)][not(.//*[@itemprop])]")[:200]:
        scopes = element.xpath("ancestor::*[@itemscope]")
        kind = scopes[0].get("itemtype", "").rpartition("/")[2] if scopes else ""
        owner = scopes[-1].get("itemprop", "") if scopes else ""
        is_beside = "Breadcrumb" in kind or owner in (*_SKIPPED_KEYS, "itemListElement")
        if is_beside or any(is_aside(each) or is_comments(each) for each in element.iterancestors()):
            continue
        name = element.get("itemprop")
        test = f"@itemprop={literal(owner)}" if owner else "not(@itemprop)"
        path = f"//*[@itemprop={literal(name)}]" + (f"[ancestor::*[@itemscope][1][{test}]]" if scopes else "")
        many = len(element.getparent().xpath(f"*[@itemprop={literal(name)}]")) > 1
        sources = (
            "content",
            "datetime",
            "src",
            *(("href",) if element.tag == "link" or name == "url" else ()),
        )
        attribute = next((f"/@{each}" for each in sources if element.get(each)), "")
        own = name if not owner or owner in _PLAIN_NAMES else owner if name == "name" else f"{owner}_{name}"
        selector = Selector("xpath", path + attribute, 0, current=name == "price" and not attribute)
        yield Column(key_name(own), selector, many)


def is_comments(element: Element) -> bool:
    return bool(_COMMENTS.search(f"{element.get('class')} {element.get('id')}"))


def subject_of(page: Reply) -> str:
    """Gives the type of the one thing that a page says it is about, or an empty text."""
    kind, entities = main_entity(page)
    if len(entities) == 1 and _THING.fullmatch(kind):
        return kind
    tree = page.tree()
    types = tree.root.xpath("//*[@itemscope][not(@itemprop)]/@itemtype") if tree else []
    kinds = Counter(str(each).rpartition("/")[2] for each in types)
    single = [kind for kind, count in kinds.items() if count == 1 and _THING.fullmatch(kind)]
    return single[0] if single else ""


def _content(page: Reply) -> list[Element]:
    """Gives the parts of a page that are no menu, footer or sidebar."""
    tree = page.tree()
    if tree is None:
        return []
    mains = tree.root.xpath("//main | //*[@role='main']") or tree.root.xpath("//body")
    around = {each for heading in tree.root.iter("h1") for each in heading.iterancestors()}
    inside = (each for main in mains[:1] for each in main.iterdescendants("*") if each not in around)
    asides = {each for each in inside if is_aside(each) or has_aside_name(each) or is_comments(each)}
    asides.update(about_others(tree.root))
    holders = {each for aside in asides for each in aside.iterancestors()}
    parts = []
    todo = mains[:1]
    while todo:
        element = todo.pop()
        if element in holders and element not in asides and element.tag not in ("dl", "tr", "p", "li"):
            todo += children_of(element)[::-1]
        elif element not in asides:
            parts.append(element)
    return parts


def _shown(pages: Sequence[Reply]) -> tuple[list[Column], list[Column]]:
    """Gives the labelled values, and those that only their markup names."""
    records = []
    for page in pages:
        if tree := page.tree():
            records.append(Record(Match(tree.root, tree), [Part(part) for part in _content(page)]))
    fields = FieldFinder(records, are_pages=True).fields()
    labelled = [field.column for field in fields if field.leaf.label and _is_fact(field, pages)]
    texts = [field for field in fields if not field.leaf.label and not field.leaf.attribute]
    named = [field.column for field in texts if field.is_named and not _is_in_a_column(field)]
    named = [column for column in named if _differs(column, pages) and _says_something(column, pages)]
    return labelled, named[:_MOST_NAMED]


def _says_something(column: Column, pages: Sequence[Reply]) -> bool:
    return any(re.search(r"[^\s#¶§|·•/,:-]", text) for text in column.texts(pages))


def _is_in_a_column(field: Found) -> bool:
    return bool(field.leaf.element.xpath("ancestor-or-self::td[1]/ancestor::table[1][*/tr[th[2]]]"))


def _is_fact(field: Found, pages: Sequence[Reply]) -> bool:
    """Tells whether a field is a fact.

    Within prose, words before a colon open a remark, unless other pages have them.
    """
    label = field.leaf.label_element
    if labels_a_control(label) or (label is None and field.leaf.element.find("input") is not None):
        return False
    texts = field.column.texts(pages)
    return (
        (label is not None and label.tag in ("dt", "th", "td")) or len(texts) > 1 or len("".join(texts)) < 100
    )


def _differs(column: Column, pages: Sequence[Reply]) -> bool:
    """Tells whether a column differs between pages. What many pages all say alike is a part of the site."""
    values = {tuple(column.selector.texts(page, column.many)) for page in pages}
    return len(pages) < 3 or len(values) > 1 or column.selector.current


def _single_rows(pages: Sequence[Reply]) -> Iterator[Column]:
    """Yields the columns of a table that has headers and one row."""
    tree = pages[0].tree()
    for element in (table for part in _content(pages[0]) for table in part.iter("table")):
        table = read_table(element)
        if tree and len(table.rows) == 1 and len(table.grid.headers) > 1:
            for field in table_fields(table, [Match(table.rows[0], tree)]):
                column = field.column if isinstance(field, Found) else field
                if re.match(r"column\(\D", column.selector.expression):
                    yield column


def _general(pages: Sequence[Reply]) -> Iterator[Column]:
    for name, expressions in _METAS.items():
        columns = [Column(name, Selector("css", expression, 0)) for expression in expressions]
        if name == "title":  # The first heading may be the name of the site.
            columns.insert(0, Column(name, Selector("css", "main h1", 0)))
        best = max(columns, key=lambda column: len(set(column.texts(pages))))
        if name == "title" or _differs(best, pages):
            yield best


def labelled_count(page: Reply, rows: Sequence[Element] = ()) -> int:
    """Counts the page's labels that are not also in these rows."""
    return len(labels_in([_content(page)], are_pages=True) - labels_in([rows], are_pages=True))


def _repeats(values: list[list[str]], other: list[list[str]]) -> bool:
    return all(mine in ([], theirs) for mine, theirs in zip(values, other, strict=True))


def html_record(pages: Sequence[Reply]) -> Listing:
    """Gives the fields that any of these pages has. The record is the page, so it hangs on none of them."""
    sample = spread(pages, _MOST_PAGES)
    trees = [tree for page in sample if (tree := page.tree())]
    labelled, named = _shown(sample)
    title, *metas = _general(sample)
    microdata = [column for tree in trees for column in _microdata(tree.root)]
    stated = [*_structured(sample), *microdata, *labelled, *control_columns(sample), *_single_rows(sample)]
    kept: list[tuple[Column, list[list[str]]]] = []
    for place, column in enumerate((*stated, title, *named, *metas)):
        values = [list(map(key, column.selector.texts(page, column.many))) for page in sample]
        namesakes = [theirs for other, theirs in kept if field_name(other.name) == field_name(column.name)]
        # Two stated values may be equal by chance. Any other is wanted only for what is new.
        is_stated = place < len(stated)
        rivals = namesakes if is_stated else [theirs for _, theirs in kept]
        fills_gaps = any(mine and not any(theirs) for mine, *theirs in zip(values, *namesakes, strict=True))
        if not any(_repeats(values, other) for other in rivals) and (
            fills_gaps or (is_stated and any(values))
        ):
            column.is_link = column.is_link or all(map(is_url, column.texts(sample)))
            kept.append((column, values))
    columns = sorted((column for column, _ in kept), key=lambda column: column is not title)
    columns = with_current_price(columns, sample)
    return Listing({}, pages, columns, False, language=trees[0].root.get("lang") if trees else None)
