"""Files of seeds as people really save them."""

import pytest
from support import data, ifish, write


def test_bookmarks_keep_their_addresses_and_lose_the_browsers_own_folders():
    folders = "".join(
        f'<DT><H3>{name}</H3><DL><DT><A HREF="https://a.example/{name}?x=1&region=eu&copy=2">x</A></DL>'
        for name in ("Favoris", "Unlabeled", "Lesezeichenmenü", "Ponds")
    )
    file = write("b.html", f"<!DOCTYPE NETSCAPE-Bookmark-file-1>{folders}")
    ifish("run", write("s.yaml", "{}"), "--seeds", f"topic={file}")
    assert data("topic") == [{"name": "Ponds", "examples": ["https://a.example/Ponds?x=1&region=eu&copy=2"]}]


@pytest.mark.parametrize(
    ("file", "text", "seeds", "said"),
    [
        ("f.csv", "Names,\nid,name\n1,Ann", ["Ann"], ""),
        ("f.txt", "id\tFull name\tcity\n1\tAnn\tRome", ["Ann"], ""),
        ("f.csv", 'name\n"José Lee\nBob', None, "f.csv:2"),
        ("f.csv", "Full name\nAnn", ["Ann", "Full name"], "if it is a header"),
    ],
)
def test_seed_files(file, text, seeds, said):
    result = ifish(
        "run", write("s.yaml", "{}"), "--seeds", f"name={write(file, text)}", status=0 if seeds else 2
    )
    assert said in result.err and (not seeds or data("name") == seeds)
