"""`teach --har`."""

import base64
import json
from pathlib import Path

import pytest
from support import data, ifish, reply

TOKEN = "Zq8xW3vT1yU7Kd2Lm9Pa"
PRODUCTS = [{"id": n, "name": f"Kettle {n}", "price": n + 0.5, "colour": "blue"} for n in range(1, 24)]
COUNTRIES = [{"code": f"C{n}", "name": f"Land {n}"} for n in range(200)]


def page_of(start):
    return {"hits": PRODUCTS[start : start + 10], "seen": TOKEN}


def entry(url, content, posted=None, kind="application/json"):
    headers = [{"name": ":authority", "value": "x"}, {"name": "x-auth-token", "value": TOKEN}]
    request = {"method": "POST" if posted else "GET", "url": url, "headers": headers}
    request |= {"postData": {"mimeType": "application/json", "text": json.dumps(posted)}} if posted else {}
    text = base64.b64encode(json.dumps(content).encode()).decode()
    content = {"mimeType": kind, "text": text, "encoding": "base64"}
    return {"request": request, "response": {"status": 200, "headers": [], "content": content}}


@pytest.fixture
def shop(server, monkeypatch):
    def search(seen):
        return (
            page_of(seen.json()["w"]["at"]) if seen.headers.get("x-auth-token") == TOKEN else reply("no", 401)
        )

    server["/search"] = search
    server["/lands"] = COUNTRIES
    entries = [
        entry(f"{server.url}/app.js", "Kettle 12", kind="text/javascript"),
        entry(f"{server.url}/lands", COUNTRIES),
        entry(f"{server.url}/search", PRODUCTS, {"query": "mutation Buy { all }"}),
        *(entry(f"{server.url}/search", page_of(at), {"q": "kettle", "w": {"at": at}}) for at in (0, 10)),
    ]
    Path("shop.har").write_text(json.dumps({"log": {"entries": entries}}), encoding="utf-8-sig")
    monkeypatch.setenv("IFISH_SECRET_AUTH_TOKEN", TOKEN)
    return server


def has_token(result):
    files = [path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".har"]
    return TOKEN.encode() in b"".join(files) or TOKEN in result.out + result.err


@pytest.mark.parametrize("values", [[], ["name=Kettle 12"]])
def test_it_takes_the_main_list_or_that_with_the_values_and_pages_as_the_browser_did(shop, values):
    taught = ifish("teach", "--har", "shop.har", "--rows", "product", *values, "-o", "k.yaml")
    ifish("run", "k.yaml")
    assert {row["name"] for row in data("product")} == {product["name"] for product in PRODUCTS}
    assert not has_token(taught)
    assert not any(b"mutation" in seen.body for seen in shop.log)


def test_a_request_that_fails_now_is_taught_from_its_recorded_reply(shop):
    search = shop.routes["/search"]
    shop["/search"] = reply("expired", 401)
    taught = ifish("teach", "--har", "shop.har", "--rows", "product", "name=Kettle 2", "-o", "k.yaml")
    assert "recorded reply" in taught.err
    assert not has_token(taught)
    shop["/search"] = search
    ifish("run", "k.yaml")
    assert len(data("product")) == len(PRODUCTS)


def test_it_says_what_no_request_has(shop):
    assert "holds all the values" in ifish("teach", "--har", "shop.har", "name=Toaster", status=2).err
    assert (
        "the value of --input q" in ifish("teach", "--har", "shop.har", "--input", "q=toaster", status=2).err
    )
    assert shop.log == []


@pytest.mark.parametrize("text", ["", "[]", '{"log": {"entries": [{"request"', '{"log": {"entries": [7]}}'])
def test_a_file_that_is_no_har_is_refused(text):
    Path("x.har").write_text(text)
    assert "x.har is no HAR file" in ifish("teach", "--har", "x.har", status=2).err


def test_a_list_whose_pages_name_each_other_starts_at_its_first(server):
    pages = {
        "/one.json": {"next": f"{server.url}/two.json", "results": PRODUCTS[:5]},
        "/two.json": {"next": None, "results": PRODUCTS[5:]},
    }
    for path, content in pages.items():
        server[path] = content
    entries = [entry(server.url + path, content) for path, content in pages.items()]
    Path("shop.har").write_text(json.dumps({"log": {"entries": entries}}))
    said = ifish("teach", "--har", "shop.har", "--rows", "product", "name=Kettle 12", "--export", "k.csv")
    assert "with 23 rows" in said.out + said.err
