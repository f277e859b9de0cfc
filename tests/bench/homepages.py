"""How often `homepage` puts the right page first within 40 requests, on made-up department sites.

python tests/bench/homepages.py [--names N] [--seed N] [--simulate] [--unlisted] [STYLE…]
"""

import argparse
import random
import statistics
import sys
import tempfile
from pathlib import Path

from departments import STYLES, Department
from harness import IFISH, measure, shown

from ifish_lang.content.html import read_html
from ifish_lang.content.response import Response
from ifish_lang.plugins.learning.homepage.names import parse_name
from ifish_lang.plugins.learning.homepage.outline import outline_of
from ifish_lang.plugins.learning.homepage.search import Search, Survey

sys.path.append(str(Path(__file__).parents[1]))
from support import Server

BUDGET = 40


def crawl(site, name):
    """The first result's path, and the paths that were asked for."""
    server = Server()
    server["/*"] = site.answer
    with tempfile.TemporaryDirectory() as folder:
        fish, seeds = Path(folder, "f.fish"), [f"--seed=person={name}", f"--seed=url={server.url}/"]
        measure([*IFISH, "run", "homepage", "--fish", fish, *seeds, "--max-requests", BUDGET])
        found = shown(fish, "home-page")
    server.close()
    return found and found[0]["url"].removeprefix(server.url), server.targets


def simulate(site, name, base="http://department.example"):
    """The same from the models alone, without a fish or a server."""
    survey, asked, url = Survey([base]), [], f"{base}/"
    search = Search(parse_name(name), survey)
    while url and len(asked) < BUDGET:
        asked.append(url)
        if url.removeprefix(base) not in site.pages and f"{url.removeprefix(base)}/" in site.pages:
            survey.landings[url], url = f"{url}/", f"{url}/"
            asked.append(url)
        if html := site.pages.get(url.removeprefix(base)):
            response = Response(url, 200, {"content-type": "text/html"}, html.encode())
            survey.add(outline_of(response, read_html(response)))
        url = next((lead.url for lead in search.leads(set(asked))), None)
    found = search.candidates()
    return found and found[0].url.removeprefix(base), [url.removeprefix(base) for url in asked]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("styles", nargs="*", default=list(STYLES))
    parser.add_argument("--names", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--simulate", action="store_true")
    parser.add_argument("--unlisted", action="store_true", help="only those to whom no directory leads")
    arguments = parser.parse_args()
    for style in arguments.styles:
        site, right, requests = Department(STYLES[style], f"{style} {arguments.seed}"), 0, []
        people = [person for person in site.people if not (arguments.unlisted and person.linked)]
        people = random.Random(arguments.seed).sample(people, min(len(people), arguments.names))
        for person in people:
            first, asked = (simulate if arguments.simulate else crawl)(site, person.asked)
            right += first == person.home
            requests.append(len(asked))
            if first != person.home:
                print(f"  missed {person.asked}: {first or 'nothing'} for {person.home}", file=sys.stderr)
        print(
            f"{style:8} {right} of {len(people)} first; median {statistics.median(requests):g} requests",
            flush=True,
        )
