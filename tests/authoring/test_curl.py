"""`teach --curl`: the spec's request is held against that of curl itself."""

import csv
import email
import io
import json
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.parse import parse_qsl, quote, quote_plus, unquote

import pytest
from support import data, ifish, reply

from ifish_lang.authoring.sources.captured_draft import draft_of
from ifish_lang.authoring.sources.curl import read_command
from ifish_lang.authoring.sources.fetcher import Fetcher
from ifish_lang.authoring.sources.options import TeachOptions

TEXTS = [
    *(
        "plain",
        "two words",
        "café ☕",
        "it's",
        'say "hi"',
        "a&b=c",
        "100%",
        "50%25",
        "C# +1",
        "back\\slash",
        "$HOME",
    ),
    *(
        "{{ 7 * 7 }}",
        "{% if x %}",
        "{# no #}",
        "{",
        "one\r\ntwo\n",
        "`id` !x ^y",
        "0800",
        "1.10",
        "true",
        "",
        "@me",
    ),
]
ASKED = "Blue kettle"
OTHER = 'Tom & "Jerry" 50%/é+\\'
TOKEN = "Zq8xW3vT1yU7+Kd2/Lm9Pa=="
PRODUCTS = [{"id": n, "name": f"Kettle {n}", "price": n + 0.5} for n in range(1, 24)]


def chrome_bash(text):
    if not re.search(r"[\x00-\x1f!']", text):
        return f"'{text}'"
    text = text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("\r", "\\r")
    return "$'" + text.replace("!", "\\u0021") + "'"


def in_double_quotes(text):
    return '"' + re.sub(r'([\\"$`])', r"\\\1", text) + '"'


def chrome_cmd(text):
    text = re.sub(
        r"[^a-zA-Z0-9\s_\-:=+~'/.,?;()*`]", r"^\g<0>", text.replace("\\", "\\\\").replace('"', '\\"')
    )
    return '^"' + re.sub(r"\r?\n", lambda end: "^\n" + end[0], re.sub(r"%(?=\w)", "%^", text)) + '^"'


def generated(seed, url, asked):
    """Gives the words of a command that asks for this value, with a token somewhere."""
    chance = random.Random(seed)
    fields = {name: chance.choice(TEXTS) for name in chance.sample(["a", "b[]", "sort by", "7", "lang"], 2)}
    where = chance.choice(["path", "query", "body", "body", "body"])
    token_at = chance.choice(["query", "body", "bearer", "header", "cookie", "user"])
    query = {"z": chance.choice(TEXTS)} | ({"q": asked} if where == "query" else {})
    query |= {"api_key": TOKEN} if token_at == "query" else {}
    fields |= ({"term": asked} if where == "body" else {}) | (
        {"access_token": TOKEN} if token_at == "body" else {}
    )
    encode = chance.choice([quote_plus, lambda text: quote(text, "")])

    def pairs(values):
        return [f"{encode(name)}={encode(value)}" for name, value in values.items()]

    nested = {
        "query": "query($v: V) { find(v: $v) { id }}",
        "variables": {"v": fields, "n": [1, 2.5, None, True]},
    }
    words = chance.choice(
        [
            ["--data-raw", "&".join(pairs(fields))],
            [word for pair in pairs(fields) for word in ("-d", pair)],
            ["-G", *(word for k, v in fields.items() for word in ("--data-urlencode", f"{encode(k)}={v}"))],
            ["-XPUT", "--json", json.dumps(nested)],
            ["-d", json.dumps(fields)],
            [
                "-H",
                "content-type: application/json;charset=UTF-8",
                "--data-binary",
                json.dumps([fields], indent=1),
            ],
            ["--data-urlencode", "variables=" + json.dumps(fields | {"access_token": "abc123def456"})],
            [word for name, value in fields.items() for word in ("--form-string", f"{name}={value}")],
        ]
    )
    words += {
        "bearer": ["-H", f"Authorization: Bearer {TOKEN}"],
        "header": ["--header", f"X-Api-Key: {TOKEN}"],
        "cookie": ["-b", f"theme=dark; sid={TOKEN}"],
        "user": ["-u", chance.choice([f"ann:{TOKEN}", f"{TOKEN}:"])],
    }.get(token_at, [])
    words += ["-H", f"X-Note: {' '.join(chance.choice(TEXTS).split()) or 'none'}"]
    words += chance.choice(
        [[], ["-sSL", "--compressed"], ["-A", "Mozilla/5.0 (X11)"], ["-e", f"{url}/from?x=%20"]]
    )
    path = f"/find/{quote(asked, '')}" if where == "path" else "/find/all"
    return [f"{url}{path}?{'&'.join(pairs(query))}", *words]


def parsed(text):
    return json.loads(text) if text.startswith(('{"', "[\n", "[{")) else text


def meaning(seen):
    headers = {k: v for k, v in seen.headers.items() if k not in ("accept-encoding", "content-length")}
    if not headers["user-agent"].startswith("Mozilla"):
        del headers["user-agent"]
    body = parsed(seen.body.decode())
    if "multipart" in headers.get("content-type", ""):
        message = email.message_from_bytes(
            f"Content-Type: {headers.pop('content-type')}\r\n\r\n".encode() + seen.body
        )
        body = [
            (part["content-disposition"], part.get_payload(decode=True)) for part in message.get_payload()
        ]
    elif "urlencoded" in headers.get("content-type", "") and isinstance(body, str):
        body = [(name, parsed(value)) for name, value in parse_qsl(body, True)]
    return seen.method, unquote(seen.path), parse_qsl(seen.target.partition("?")[2], True), headers, body


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@pytest.mark.parametrize(
    "seeds", [range(24), pytest.param(range(24, 600), marks=pytest.mark.soak)], ids=["few", "many"]
)
def test_the_request_of_a_spec_equals_that_of_curl_also_for_another_input(server, seeds):
    server["/find*"] = {"ok": True}
    for seed in seeds:
        quoted, joint = [
            (shlex.quote, " "),
            (chrome_bash, " \\\n  "),
            (in_double_quotes, " "),
            (chrome_cmd, " ^\n  "),
        ][seed % 4]
        command = "curl " + joint.join(map(quoted, generated(seed, server.url, ASKED)))
        options = TeachOptions(curl=command, input_type="term", input_value=ASKED)
        draft = draft_of(read_command(command), options)
        assert TOKEN[:10] not in json.dumps([draft.keys, draft.notes]), command
        draft.input = OTHER if seed % 3 else ASKED
        Fetcher().fetch(draft)
        subprocess.run(
            ["curl", "-q", *generated(seed, server.url, draft.input)], check=True, capture_output=True
        )
        assert meaning(server.log[-2]) == meaning(server.log[-1]), command


@pytest.mark.parametrize(
    "command",
    [
        "curl 'http://a.test/s?f\\[\\]=1' \\\n-X 'POST' \\\n-H 'Accept: */*' \\\n--data-binary $'{\"q\":\"caf\\xe9 50%\"}'",
        "$ curl -sS --request POST \\\r\n --url 'a.test/s?f[]=1' -g --data='{\"q\":\"café 50%\"}' | jq . # all",
        'curl.exe ^"http://a.test/s?f^[^]=1^" ^\r\n  --globoff ^\r\n  --data-raw ^"^{^\\^"q^\\^":^\\^"caf^é 50^%^\\^"^}^"',
        'curl "http://a.test/s?f[]=1" --data-raw "{""q"":""café 50"%"""}"',
        'curl "http://a.test/s?f[]=1" ^\n -d "{\\"q\\":\\"café 50%\\"}"',
        'curl http://a.test/s?f[]=1 -d $\'{"q":"caf\\303\\251 50\\u0025"}\' > out.json',
    ],
)
def test_each_way_of_quoting_gives_the_same_request(command):
    request = read_command(command)
    assert (request.method, request.url, request.body) == (
        "POST",
        "http://a.test/s?f[]=1",
        '{"q":"café 50%"}',
    )


@pytest.mark.parametrize(
    "rest, said",
    [
        *(
            (f"{flag}private.txt", "reads none")
            for flag in ("-d @", "--json @", "-H @", "-b ", "-F a=@", "-F 'a=<'")
        ),
        ("--data-urlencode a@private.txt", "reads none"),
        ("-K private.txt", "-K does; it reads a file"),
        ("-T private.txt", "-T does; it reads a file"),
        ("-d x < private.txt", "reads no file"),
        ('-d "$(cat private.txt)"', "runs none"),
        ('-H "X-Home: $HOME"', "IFISH_SECRET_HOME"),
        ("-x 127.0.0.1:9", "HTTPS_PROXY"),
        ("--digest -u a:hunter22", "--digest"),
        ("--frobnicate=hunter22", "--frobnicate"),
        ("-u ann", "USER:PASSWORD"),
        ("-H 'X-Key: hunter22", "not closed"),
        ("-H Authorization: Bearer hunter22", "3 words that are no flags"),
        ("-H", "lacks its value"),
        ("; curl elsewhere", "several commands"),
        ("-I", "HEAD"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_any_request(server, rest, said):
    Path("private.txt").write_text("a=hunter22")
    result = ifish("teach", "--curl", f"curl {server.url}/s {rest}", status=2)
    assert said in result.err
    assert "hunter22" not in result.err
    assert server.log == []


def request_of(command, **options):
    return draft_of(read_command(command), TeachOptions(curl=command, **options)).keys["request"]


def test_only_credentials_become_secrets():
    query = "key=Ab3dE6g8&sort_key=name&pageToken=Zq8xW3vT1yU7Kd2Lm9PaZq8x&session=2023-24&in=5f2b8c9d0e1f2a3b4c5d6e7f"
    request = request_of(f"curl 'https://api.shop.example/v6/0a1b2c3d4e5f60718293a4b5/rates?{query}'")
    assert request["url"] == "https://api.shop.example/v6/{{ secrets.shop_key | default('') }}/rates"
    assert request["query"] == dict(parse_qsl(query)) | {"key": "{{ secrets.shop_key_2 }}"}


@pytest.mark.parametrize(
    "rest, value, key, expected",
    [
        ("/v1/items/1?page=1", "1", "url", "http://a.test/v1/items/{{ input }}?page=1"),
        ("/repos/ann/kit/tags", "ann/kit", "url", "http://a.test/repos/{{ input | path }}/tags"),
        ("""/ --json '{"id": 17, "limit": 17}'""", "17", "json", {"id": "{{ input | int }}", "limit": 17}),
        ("/ -H 'X-Store: Paris'", "Paris", "headers", {"X-Store": "{{ input }}"}),
        ("/ -b store=Paris", "Paris", "headers", {"Cookie": "store={{ input | urlencode }}"}),
        (
            """/ --json '{"query": "{ find(q: \\"tea\\") { id } }"}'""",
            "tea",
            "json",
            {"query": '{ find(q: "{{ (input | string | tojson)[1:-1] }}") { id } }'},
        ),
    ],
)
def test_the_input_goes_where_its_value_is(rest, value, key, expected):
    request = request_of(f"curl http://a.test{rest}", input_type="thing", input_value=value)
    assert (request if isinstance(request, str) else request[key]) == expected


def all_written(*results):
    files = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    return files.decode("latin-1") + "".join(result.out + result.err for result in results)


def test_a_second_page_of_graphql_gives_all_rows_and_no_credential_is_written(server, monkeypatch):
    def answer(seen):
        if (seen.headers.get("authorization"), seen.headers.get("cookie")) != (
            f"Bearer {TOKEN}",
            "sid=k4Jd92hfLs0q",
        ):
            return reply("no", 401)
        start = int((seen.json()["variables"]["after"] or "c0")[1:])
        info = {"endCursor": f"c{start + 10}", "hasNextPage": start + 10 < len(PRODUCTS)}
        return {
            "data": {"shop": {"nodes": PRODUCTS[start : start + 10], "pageInfo": info}},
            "you": [TOKEN, "k4Jd92hfLs0q"],
        }

    server["/graphql"] = answer
    body = json.dumps({"query": "query Q", "variables": {"q": "kettle", "after": "c10"}})
    command = (
        f"curl {server.url}/graphql -H 'Authorization: Bearer {TOKEN}' -b sid=k4Jd92hfLs0q --json '{body}'"
    )
    monkeypatch.setattr("sys.stdin", io.StringIO(command))
    taught = ifish(
        "teach",
        "--curl",
        "-",
        "--rows",
        "product",
        "name=Kettle 12",
        "--input",
        "q=kettle",
        "--export",
        "k.csv",
    )
    assert sorted(
        row["name"] for row in csv.DictReader(io.StringIO(Path("k.csv").read_text("utf-8-sig")))
    ) == sorted(product["name"] for product in PRODUCTS)
    assert "IFISH_SECRET_TOKEN: the header Authorization, after `Bearer`" in taught.err
    assert "IFISH_SECRET_COOKIE" in taught.err
    assert not re.search("Zq8xW3vT1yU7|k4Jd92hfLs0q", all_written(taught))
    ifish("test", "k.yaml")


@pytest.mark.parametrize("first, copied", [(1, 1), (1, 3), (0, 1)])
def test_a_page_number_in_a_form_with_empty_fields_is_turned(server, monkeypatch, first, copied):
    def answer(seen):
        form = dict(parse_qsl(seen.body.decode(), True))
        if (form["colour"], form.get("nonce")) != ("", "a1b2c3d4e5"):
            return reply("no", 403)
        start = max(int(form["paged"]) - first, 0) * 10
        return PRODUCTS[start : start + 10]

    server["/ajax"] = answer
    monkeypatch.setenv("IFISH_SECRET_NONCE", "a1b2c3d4e5")
    command = f'curl {server.url}/ajax -d "colour=&paged={copied}&nonce=$NONCE"'
    ifish("teach", "--curl", command, "--rows", "product", "name=Kettle 2", "-o", "k.yaml")
    ifish("run", "k.yaml")
    assert len(data("product")) == len(PRODUCTS)


def test_an_id_that_looks_like_a_token_stays_in_the_rows(server):
    playlist = "PLx8fQ2vT1yU7Kd2Lm9PaZq8xW3"
    server["/songs"] = [{"title": title, "playlist": playlist, "by": TOKEN} for title in ("One", "Two")]
    command = f"curl '{server.url}/songs?list={playlist}&token={quote(TOKEN, '')}'"
    taught = ifish(
        "teach", "--curl", command, "--rows", "song", "title=One", f"playlist={playlist}", "--export", "s.csv"
    )
    assert Path("s.csv").read_text().count(playlist) == 2
    assert "Zq8xW3vT1yU7" not in all_written(taught)


def test_a_refused_token_is_called_expired(server):
    server["/s"] = reply(f"{TOKEN} is unknown", 401)
    result = ifish("teach", "--curl", f"curl {server.url}/s -H 'X-Api-Key: {TOKEN}'", status=1)
    assert "may have expired" in result.err
    assert TOKEN not in result.err
