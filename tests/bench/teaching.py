"""Teaches specs on real pages, and repairs them after made-up redesigns of those pages.

    python tests/bench/teaching.py SHARED [teach] [speed] [repair] [shops] [--autoscraper PYTHON] [--seed N] [--count N]

SHARED/teaching holds the pages, and its README the protocol. PYTHON is an interpreter that has AutoScraper.
"""

import argparse
import contextlib
import copy
import json
import random
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from pathlib import Path

import lxml.html

sys.path.insert(0, str(Path(__file__).parents[1]))

import shops
from support import Server, data, ifish, reply

from ifish_lang import teach
from ifish_lang.authoring.repair.cases import Case
from ifish_lang.authoring.repair.repair import _Repairer
from ifish_lang.authoring.writer import write_yaml
from ifish_lang.content.markup import visible_text
from ifish_lang.content.response import Response
from ifish_lang.lang.compile.outputs import Variables
from ifish_lang.lang.spec.model import YAML, Source
from ifish_lang.lang.templates.selectors import Reply
from ifish_lang.runtime.loader import Loader

SHOP = "http://127.0.0.1"
PEER = """
import json, sys, time
from pathlib import Path
from autoscraper import AutoScraper
began = time.perf_counter()
for site, fields in json.loads(Path(sys.argv[1], "tasks.json").read_text()).items():
    for task in fields.values():
        AutoScraper().build(html=Path(sys.argv[1], site, "a.html").read_text(), wanted_list=task["examples"])
print(time.perf_counter() - began)
"""
SWAPS = {
    "div": "section",
    "span": "b",
    "ul": "div",
    "ol": "div",
    "li": "div",
    "p": "div",
    "h1": "h2",
    "h2": "h3",
}
WORDS = "box unit part item card panel entry block piece field line text body main side info".split()


@contextlib.contextmanager
def site_of(server, folder):
    for page in "ab":
        server[f"/{page}"] = reply((folder / f"{page}.html").read_text())
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        yield


def records_in(output, reply):
    scope = Variables()
    scope.reply = reply
    return [
        output.finish(output.transform(match, scope), scope, None, [])
        for match in output.matches(reply, scope)
    ]


def taught(server, fields):
    values = [f"{name}={value}" for name, task in fields.items() for value in task["examples"]]
    return (
        ifish("teach", f"{server.url}/a", "--input", "page=a", *values, "-o", "s.yaml", status=None).status
        == 0
    )


def found(name):
    return {" ".join(str(value).split()) for value in data(name)}


def quality(server, folder, tasks, _):
    right = asked = 0
    for site, fields in tasks.items():
        for name, task in fields.items():
            with site_of(server, folder / site):
                asked += 1
                if taught(server, {name: task}):
                    ifish("test", "s.yaml")
                    ifish("run", "s.yaml", "--seed", "page=b")
                    right += "\n" + name in ifish("show").out and found(name) == set(task["expected"])
    print(f"{right} of {asked} fields are exactly right on the second page")


def speed(server, folder, tasks, options):
    def seconds(values):
        began = time.perf_counter()
        teach(f"{server.url}/a", {"value": values})
        return time.perf_counter() - began

    ours, count, small, large = 0, 0, 0, 0
    for site, fields in tasks.items():
        with site_of(server, folder / site):
            ours, count = (
                ours + sum(seconds(task["examples"]) for task in fields.values()),
                count + len(fields),
            )
            values = list(fields.values())[-1]["examples"]
            small += seconds(values)
            page = lxml.html.document_fromstring((folder / site / "a.html").read_text().encode(), PARSER)
            page.body.extend([copy.deepcopy(child) for _ in range(9) for child in page.body])
            server["/a"] = reply(lxml.html.tostring(page, encoding="unicode"))
            large += seconds(values)
    print(
        f"a field takes {ours / count * 1000:.0f} ms; a page with ten times the body {large / small:.1f} times as long"
    )
    if options.autoscraper:
        theirs = float(subprocess.check_output([options.autoscraper, "-c", PEER, folder]))
        print(f"AutoScraper takes {theirs / count * 1000:.0f} ms; ratio {ours / theirs:.2f}")


PARSER = lxml.html.HTMLParser(encoding="utf-8")


def redesigned(source, values, changed, seed):
    """Every page of a site gets the same design from the same seed. Its scripts and microdata go."""

    def chance(*about):
        return random.Random(repr((seed, about)))

    page = lxml.html.document_fromstring(source.encode(), PARSER)
    for element in page.xpath("//script | //template | //style | //meta | //noscript | //comment()"):
        if element.getparent() is not None:
            element.drop_tree()
    elements = list(page.body.iterdescendants())
    for element in elements:
        if (text := visible_text(element, True)) in changed and not any(
            visible_text(e, True) == text for e in element
        ):
            first, *others = (piece for piece in element.xpath(".//text()") if piece.strip())
            for piece in (first, *others):
                setattr(
                    piece.getparent(), "tail" if piece.is_tail else "text", changed[text] * (piece is first)
                )
    shown = {visible_text(element, True) for element in page.body.iterdescendants()}
    for element in elements:
        sort = (element.tag, element.get("class", "").split()[:1])
        names = [*element.get("class", "").split(), *filter(None, [element.get("id")])]
        element.attrib.clear()
        new = (
            f"{'-'.join(chance(name).sample(WORDS, 3))}" if seed % 2 else f"x{chance(name).getrandbits(24):x}"
            for name in names
        )
        if names:
            element.set("class", " ".join(new))
        if element.tag in SWAPS and chance("swap", element.tag).random() < 0.5:
            element.tag = SWAPS[element.tag]
        is_block = sort[0] in ("div", "ul", "ol", "li", "h1", "section") and not element.xpath("ancestor::p")
        if chance("wrap", sort).random() < 0.15 and is_block and element.getparent() is not None:
            wrapper = element.makeelement("div", {"class": "shell"})
            element.addprevious(wrapper)
            wrapper.tail, element.tail = element.tail, None
            wrapper.append(element)
        if chance("move", sort).random() < 0.3 and len(element) > 2 and len(element.text_content()) > 1500:
            element.append(element[0])
    is_whole = all(changed.get(value, value) in shown for value in values)
    return lxml.html.tostring(page, encoding="unicode"), is_whole


def repair(server, folder, tasks, options):
    tally = Counter()
    for number, (site, fields) in enumerate(tasks.items()):
        for seed in (options.seed + 2 * number, options.seed + 2 * number + 1):
            with site_of(server, folder / site):
                outcome = repaired(server, folder / site, fields, seed)
            tally[outcome] += 1
            if outcome in ("refused", "partly mended", "wrong"):
                print(outcome, site, seed)
    print(*(f"{count} {outcome}," for outcome, count in tally.most_common()))


def repaired(server, folder, fields, seed):
    """A field whose values were only in the page's data cannot be found again, and is left out."""
    chance, truth, old = random.Random(seed), {}, {}
    if not taught(server, fields):
        return "not taught"
    for page in "ab":
        ifish("run", "s.yaml", "--seed", f"page={page}", "--fish", f"{page}.db")
        old[page] = {
            name: {str(v) for v in data(name, "--fish", f"{page}.db")}
            for name in fields
            if "\n" + name in ifish("show", "--fish", f"{page}.db").out
        }
    ifish("run", "s.yaml", "--seed", "page=a", "--seed", "page=b")
    for page in "ab":
        values = sorted({value for each in old[page].values() for value in each})
        changed = {
            value: " ".join(chance.sample(WORDS, 4)) + " 7" * value[:1].isdigit()
            for value in values
            if chance.random() < 0.2
        }
        source, is_whole = redesigned((folder / f"{page}.html").read_text(), values, changed, seed)
        if not is_whole:
            return "left out"
        server[f"/{page}"] = reply(source)
        for name, each in old[page].items():
            truth.setdefault(name, set()).update(changed.get(value, value) for value in each)
    ifish("run", "--refresh", status=None)
    before, said = Path("s.yaml").read_text(), ifish("repair", "--apply", status=None)
    if "Nothing to repair" in said.err:
        return "not broken"
    if Path("s.yaml").read_text() == before:
        print(said.err.strip())
        return "refused"
    ifish("run")
    ifish("test", "s.yaml")
    left = [name for name in truth if f"{name} is left out" in said.err]
    if any(found(name) != values for name, values in truth.items() if name not in left):
        return "wrong"
    return "partly mended" if left else "mended"


def repair_shops(_server, _folder, _tasks, options):
    tally = Counter()
    for seed in range(options.seed, options.seed + options.count):
        old, before, new, after, kinds = shops.redesign(seed)
        outcome, detail = repaired_shop(old, before, new, after)
        tally[outcome] += 1
        if outcome != "mended":
            print(outcome, seed, old.layout, "labelled" * old.has_labels, kinds, detail)
    print(*(f"{count} {outcome}," for outcome, count in tally.most_common()))


class Unsaved:
    """Stands for a fish's drafts, so that hundreds of repairs need no fish and no server."""

    loader = Loader(Path.cwd())

    def open(self, _name, text):
        self.built = self.loader.build([], {}, [Source("./s.yaml", YAML, text, "s.yaml")]).program
        return self

    def program(self):
        return self.built


def repaired_shop(old, before, new, after):
    """A number in another unit is wrong, since the field does not say which unit it has."""

    def replies(design, rows):
        pages = shops.pages(design, rows).values()
        return [Reply(Response(SHOP, 200, {"content-type": "text/html"}, page.encode())) for page in pages]

    drafts = Unsaved()
    definition = drafts.open("", write_yaml(shops.spec(old, SHOP))).program().definitions["shop"]
    cases = [Case(*pair, {}) for pair in zip(replies(old, before), replies(new, after), strict=True)]
    repair = _Repairer(drafts, definition, cases, []).repair()
    if repair.doubt:
        return "refused", repair.doubt
    left = [each["name"] for each in repair.left]
    outputs = drafts.program().definitions["shop"].outputs
    rows = [row for case in cases for row in records_in(outputs[0], case.new)]
    right = [{name: row[name] for name in old.order if name not in left} for row in after]
    wrong = [row for row in right if row not in rows]
    if wrong or len(rows) != len(right):
        return "wrong", f"gives {len(rows)} of {len(right)} rows, and lacks {wrong[:1]}"
    return ("partly mended", left) if left else ("mended", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("works", nargs="*", default=["teach", "speed", "repair", "shops"])
    parser.add_argument("--autoscraper")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=500)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as unpacked, contextlib.closing(Server()) as loopback:
        with tarfile.open(given.shared / "teaching/sites.tar.xz") as archive:
            archive.extractall(unpacked, filter="data")
        known = json.loads(Path(unpacked, "tasks.json").read_text())
        for work in given.works:
            works = {"teach": quality, "speed": speed, "repair": repair, "shops": repair_shops}
            works[work](loopback, Path(unpacked), known, given)
