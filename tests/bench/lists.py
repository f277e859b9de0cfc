"""Times teaching without examples on a page of 100 kB and of 1 MB: python tests/bench/lists.py"""

import sys
import time

from ifish_lang.authoring.infer.records import propose
from ifish_lang.content.response import Response
from ifish_lang.lang.templates.selectors import Reply

MOST_SECONDS = 2
MOST_GROWTH = 13
ABOUT = "A sturdy kettle with a long spout, which boils water for tea and keeps it warm for an hour."
LAYOUTS = {
    "table": (
        "<table><tr><th>Name<th>Maker<th>Price<th>About</tr>{}</table>",
        '<tr><td class="name"><a href="/products/{n}">Kettle {n}</a></td><td class="maker">Maker {m}</td>'
        '<td class="price">${n}.50</td><td class="about">{about}</td></tr>',
    ),
    "cards": (
        "<main>{}</main>",
        '<div class="card"><h3><a href="/products/{n}">Kettle {n}</a></h3><span class="maker">Maker {m}</span>'
        '<span class="price">${n}.50</span><p class="about">{about}</p></div>',
    ),
    "terms": (
        "<dl>{}</dl>",
        '<dt><a href="/products/{n}">Kettle {n}</a></dt><dd><span class="maker">Maker {m}</span>'
        '<span class="price">${n}.50</span><p class="about">{about}</p></dd>',
    ),
}


def seconds(layout, size):
    """Gives the least CPU time of two runs, from the bytes of the page to the proposal."""
    frame, row = LAYOUTS[layout]
    count = size // len(row.format(n=1000, m=10, about=ABOUT))
    body = frame.format("".join(row.format(n=n, m=n % 50, about=ABOUT) for n in range(1000, 1000 + count)))
    times = []
    for _ in range(2):
        page = Reply(Response("http://shop.example/", 200, {"content-type": "text/html"}, body.encode()))
        start = time.process_time()
        proposal = propose([page])
        times.append(time.process_time() - start)
        assert proposal.key == "link" and len(proposal.output["fields"]) == 5, proposal
    return min(times)


def main():
    is_met = True
    for layout in LAYOUTS:
        small = seconds(layout, 100_000)
        large = seconds(layout, 1_000_000)
        print(f"{layout}: 1 MB takes {large:.2f} s, which is {large / small:.1f} times as long as 100 kB")
        is_met &= large < MOST_SECONDS and large < MOST_GROWTH * small
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
