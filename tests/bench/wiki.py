"""Labelled webs and tasks on them: that of SHARED/webs, and manuals with their chapters as subjects."""

import contextlib
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

OTHER_SUBJECTS = (
    "Science.Biology.Mammals",
    "Science.Biology.Health_and_medicine",
    "Science.Biology.Plants",
    "Science.Biology.Insects_Reptiles_and_Fish",
    "Science.Physics.Space_Astronomy",
    "Geography.Geography_of_Great_Britain",
    "Geography.Central_and_South_American_Geography",
    "Geography.Geology_and_geophysics",
    "People.Writers_and_critics",
    "History.Military_History_and_War",
    "History.Ancient_History_Classical_History_and_Mythology",
    "Citizenship.Politics_and_government",
)


class Task(NamedTuple):
    subject: str
    examples: list
    targets: set
    budget: int


def path_of(url):
    return unquote(urlsplit(url).path)


def add_arguments(parser):
    parser.add_argument("shared", type=Path)
    parser.add_argument("--wiki", type=Path, help="what build_wiki.py has made, to save building it")
    parser.add_argument("--others", action="store_true", help="other subjects, with random examples")


class Wiki:
    """Paths are without percent-encoding."""

    def __init__(self, shared, folder):
        self.shared, self.site = shared, folder / "site"
        labels, graph = (json.loads((folder / f"{name}.json").read_text()) for name in ("labels", "graph"))
        self.labels = {unquote(path): subjects for path, subjects in labels.items()}
        self.graph = {unquote(path): list(map(unquote, targets)) for path, targets in graph.items()}

    @classmethod
    @contextlib.contextmanager
    def built(cls, arguments):
        with tempfile.TemporaryDirectory() as folder:
            if not arguments.wiki:
                subprocess.run([sys.executable, arguments.shared / "webs/build_wiki.py", folder], check=True)
            yield cls(arguments.shared, arguments.wiki or Path(folder))

    def about(self, subject):
        return {
            path
            for path, labels in self.labels.items()
            if any(f"{s}.".startswith(f"{subject}.") for s in labels)
        }

    def breadth_first(self, starts):
        order, seen = list(starts), set(starts)
        for path in order:
            order += [target for target in dict.fromkeys(self.graph[path]) if target not in seen]
            seen.update(self.graph[path])
        return order

    def task(self, subject, examples):
        targets = self.about(subject).intersection(self.breadth_first(examples)) - set(examples)
        return Task(subject, examples, targets, 2 * len(targets) + len(examples))

    def tasks(self, others=False):
        if others:
            return [self.task(s, random.Random(2).sample(sorted(self.about(s)), 5)) for s in OTHER_SUBJECTS]
        given = json.loads((self.shared / "webs/topics.json").read_text())
        return [self.task(task["subject"], list(map(unquote, task["examples"]))) for task in given]

    def tasks_for_tuning(self):
        """Every subject of a fair size that has nothing to do with the `OTHER_SUBJECTS`."""
        named = {
            ".".join(s.split(".")[:n]) for labels in self.labels.values() for s in labels for n in (1, 2, 3)
        }
        apart = (
            s
            for s in sorted(named)
            if not any(f"{s}.".startswith(f"{o}.") or o.startswith(f"{s}.") for o in OTHER_SUBJECTS)
        )
        pages = {subject: sorted(self.about(subject)) for subject in apart}
        return [
            self.task(s, random.Random(1).sample(own, 5)) for s, own in pages.items() if 30 <= len(own) <= 165
        ]


class Manual(Wiki):
    """A folder of HTML. A page's subject is the page that its "up" key leads to."""

    def __init__(self, folder):
        self.site, self.labels, self.graph = folder, {}, {}
        files = {f"/{file.relative_to(folder)}": file for file in sorted(folder.rglob("*.html"))}
        for path, file in files.items():
            tree = LexborHTMLParser(file.read_text())
            links, ups = (
                [path_of(urljoin(path, link.attrs["href"] or "")) for link in tree.css(selector)]
                for selector in ("a[href]", "a[accesskey=u], a[accesskey=U]")
            )
            self.graph[path], self.labels[path] = [link for link in links if link in files], ups[:1]

    def tasks(self, others=False):
        """Eight chapters of 15 to 100 pages."""
        chapters = {label: sorted(self.about(label)) for labels in self.labels.values() for label in labels}
        fitting, chance = (
            [name for name, pages in chapters.items() if 15 <= len(pages) <= 100],
            random.Random(2),
        )
        chosen = chance.sample(fitting, min(8, len(fitting)))
        return [self.task(name, chance.sample(chapters[name], 5)) for name in chosen]
