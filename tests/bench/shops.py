"""Made-up shops, each before and after a redesign, with the values that are right afterwards."""

import random
from dataclasses import dataclass, field, replace

NOUNS = "kettle lamp mug stool rug vase clock tray bowl shelf mirror basket jug quilt easel crate".split()
MAKERS = "Acme Borealis Corvid Dunlin Ember Fjord".split()
CLASSES = "box unit part entry piece line info cell slot bit spec fact datum point".split()
PAIRS = [("shipping", "deposit"), ("width", "height"), ("stock", "reviews"), ("brand", "seller")]
MONEY = ("price", "shipping", "deposit")
SALES = [
    "<{tag} class={name}><del>{was}</del> <ins>{now}</ins></{tag}>",
    "<{tag} class={name}><s>{was}</s> {now}</{tag}>",
    "<{tag} class={name}>{now} <strike>{was}</strike></{tag}>",
    "<del class=was>{was}</del><{tag} class={name}>{now}</{tag}>",
    "<del><{tag} class={name}>{was}</{tag}></del> <ins><{tag} class={name}>{now}</{tag}></ins>",
    "<{tag} class={name} style='text-decoration: line-through'>{was}</{tag}> <em class=deal>{now}</em>",
    "<{tag} class='{name} line-through'>{was}</{tag}> <{tag} class={name}>{now}</{tag}>",
    "<{tag} class={name}><s>{was}</s> <em>{now}</em> <small>-20%</small></{tag}>",
]
KINDS = ["sale", "swapped", "look-alike", "units", "values", "rows", "reused"]


@dataclass
class Design:
    layout: str  # cards, table or pages
    order: list
    classes: dict
    tag: str
    has_labels: bool
    sale: str = ""
    units: dict = field(default_factory=dict)


def record(chance, noun):
    return {
        "name": f"{chance.choice(['Red', 'Tall', 'Oak', 'Plain'])} {noun}",
        "price": chance.randrange(10, 90) + chance.choice([0, 0.5, 0.95]),
        "shipping": chance.randrange(3, 9) + 0.5,
        "deposit": chance.randrange(3, 9) + 0.5,
        **{name: chance.randrange(10, 22) for name in ("width", "height", "stock", "reviews")},
        **{name: chance.choice(MAKERS) for name in ("brand", "seller")},
    }


def shown(name, value, units):
    if name in (*MONEY, "rrp"):
        return f"€{value * 0.9:.2f}" if units.get("money") else f"${value:.2f}"
    if name in ("width", "height"):
        return f"{value * 10} mm" if units.get("length") else f"{value} cm"
    return str(value)


def cell(design, row, name):
    text = shown(name, row[name], design.units)
    if name == "price" and "was" in row:
        was = shown(name, row["was"], design.units)
        return design.sale.format(tag=design.tag, name=design.classes[name], was=was, now=text)
    return f"<{design.tag} class={design.classes[name]}>{text}</{design.tag}>"


def page(design, rows):
    if design.layout == "table":
        head = "".join(f"<th>{name.title()}" for name in design.order)
        lines = ("".join(f"<td>{cell(design, row, name)}" for name in design.order) for row in rows)
        body = f"<table><tr>{head}" + "".join(f"<tr class={design.classes['row']}>{line}" for line in lines)
        return f"<html lang=en><h1>Our shop</h1>{body}</table><p>Free returns"
    cards = ""
    for row in rows:
        labels = {name: f"<label>{name.title()}:</label> " * design.has_labels for name in design.order}
        parts = "".join(f"<div>{labels[name]}{cell(design, row, name)}</div>" for name in design.order)
        cards += f"<article class={design.classes['row']}>{parts}<button>Buy</button></article>"
    return f"<html lang=en><h1>Our shop</h1><main>{cards}</main><p>Free returns"


def spec(design, url):
    def output(name):
        is_text = name in ("name", "brand", "seller")
        return {"css": f".{design.classes[name]}"} | ({} if is_text else {"value": "{{ item | number }}"})

    fields = {name: output(name) for name in design.order}
    rows = {"type": "product", "css": f".{design.classes['row']}", "fields": fields}
    return {"services": {"shop": {"input": "page", "request": url + "/{{ input }}", "output": rows}}}


def pages(design, rows):
    """Gives the page for each input."""
    groups = [[row] for row in rows] if design.layout == "pages" else [rows]
    return {f"p{number}": page(design, group) for number, group in enumerate(groups)}


def change_values(chance, rows, names):
    for name in chance.sample(names, chance.choice([1, 2])):
        share = chance.choice([0.2, 0.5, 1])
        for row in rows:
            if chance.random() < share:
                row[name] = record(chance, "")[name]


def redesign(seed):
    """Gives the old design and rows, the new ones, and the kinds of change."""
    chance = random.Random(seed)
    layout = chance.choice(["cards", "cards", "table", "pages"])
    names = [
        "name",
        "price",
        *(name for pair in chance.sample(PAIRS, chance.choice([1, 2])) for name in pair),
    ]
    old = Design(layout, names, {name: name for name in (*names, "row")}, "span", chance.random() < 0.5)
    nouns = chance.sample(NOUNS, len(NOUNS))
    before = [record(chance, nouns.pop()) for _ in range(3 if layout == "pages" else chance.randrange(4, 11))]
    rows = [dict(row) for row in before]
    kinds = chance.sample(KINDS, chance.choice([1, 1, 2, 3]))
    classes = dict(zip((*names, "row", "rrp"), chance.sample(CLASSES, len(names) + 2), strict=True))
    new = replace(old, order=list(names), classes=classes, tag=chance.choice(["span", "b"]))
    if "values" in kinds:
        change_values(chance, rows, names[1:])
    if "rows" in kinds and layout != "pages":
        rows = [*chance.sample(rows, len(rows) - 1), record(chance, nouns.pop())]
    if "swapped" in kinds:
        new.order[2:4] = reversed(new.order[2:4])
    if "reused" in kinds:
        classes[names[2]] = names[3]
    if "look-alike" in kinds:
        new.order.insert(chance.choice([1, 2]), "rrp")
        share = chance.choice([0.3, 0.6, 1])
        for row in rows:
            row["rrp"] = row["price"]
            row["price"] -= 4 * (chance.random() < share)
    if "sale" in kinds:
        new.sale = chance.choice(SALES)
        share = chance.choice([0.2, 0.5, 1])
        for row in rows:
            if chance.random() < share:
                row["was"] = row["price"]
                row["price"] = round(row["price"] * 0.8, 2)
    if "units" in kinds:
        new.units = {"length" if "width" in names else "money": True}
    for row in rows:
        row["price"] = round(row["price"], 2)
    return old, before, new, rows, kinds
