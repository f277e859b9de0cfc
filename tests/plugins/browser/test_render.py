"""`render`, in a real Chromium."""

import mimetypes
import os
import shutil
import signal
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import data, failures, ifish, reply, service, write

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
ITEMS = {"type": "item", "css": ".item"}
ADD = "const add = text => document.body.insertAdjacentHTML('beforeend', `<p class=item style='height:2000px'>${text}</p>`);"


def script(code, markup=""):
    return f"<body>{markup}<script>{ADD}{code}</script>"


def browsers():
    """Those that this test has started, by a mark that they inherit."""
    mark = f"TEST_FOLDER={Path.cwd()}".encode()
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if mark in (process / "environ").read_bytes() and "chrom" in (process / "comm").read_text():
                found.append(int(process.name))
        except OSError:
            continue
    return found


@pytest.fixture(autouse=True)
def no_browser_is_left(monkeypatch, empty_folder):
    monkeypatch.setenv("TEST_FOLDER", str(Path.cwd()))
    yield
    assert browsers() == []


def test_the_final_html_is_stored_so_that_an_edit_needs_no_browser(server, monkeypatch):
    server["/r"] = script(
        "fetch('/api').then(r => r.json()).then(names => names.forEach(add))", "<img src=/i.png>"
    )
    server["/api"] = ["Łódź", "b"]
    service(server, ITEMS, render={"wait": ".item"})
    assert data("item") == ["Łódź", "b"]
    assert server.targets == ["/r", "/api"]

    server["/api"] = ["c"]
    ifish("run", "--refresh")
    monkeypatch.setenv("IFISH_BROWSER", "/no/such/browser")
    service(server, ITEMS | {"type": "thing"}, render={"wait": ".item"})
    assert data("thing") == ["c"]
    assert "did not start" in ifish("run", "--refresh", status=1).err


@pytest.mark.soak
def test_it_clicks_while_there_is_more_and_scrolls(server):
    more = "let n = 0; async function more(b) { add(await (await fetch('/n/' + ++n)).text()); if (n == 3) b.remove() }"
    server["/r"], server["/n/*"] = (
        script(more, "<button onclick='more(this)'>More</button>"),
        lambda seen: seen.last,
    )
    service(server, ITEMS, render={"click": "button"})
    assert data("item") == ["1", "2", "3"]
    assert "max-clicks" in service(server, ITEMS, render={"click": "button", "max-clicks": 2}).err
    assert data("item") == ["1", "2"]
    server["/r"] = script("let n = 0; add(n); onscroll = () => add(++n)")
    service(server, ITEMS, render={"scroll": 2})
    assert data("item") == ["0", "1", "2"]


def test_no_request_of_the_page_gets_past_the_address_guard(server, servers):
    other = servers()
    server["/w.js"] = reply(
        f"fetch('{other.url}/worker').catch(() => postMessage(1))", type="text/javascript"
    )
    server["/hop"] = reply(status=302, Location=f"{other.url}/redirected")
    server["/r"] = script(
        f"""const socket = new WebSocket('ws://{other.place}/socket'), worker = new Worker('/w.js');
        navigator.sendBeacon('{other.url}/beacon'); open('{other.url}/popup');
        Promise.allSettled([fetch('{other.url}/fetch'), fetch('/hop'), new Promise(end => socket.onerror = end),
            new Promise(end => worker.onmessage = end)]).then(() => add('done'))""",
        f"<iframe src={other.url}/frame></iframe><link rel=prefetch href={other.url}/prefetch>",
    )
    assert "goes without a part" in service(server, ITEMS, render={"wait": ".item"}).err
    assert (data("item"), other.log) == (["done"], [])


@pytest.mark.soak
def test_the_budget_holds_and_a_page_without_all_its_parts_is_not_stored(server):
    server["/r"] = script(
        "(async () => { for (const n of [1, 2, 3]) await fetch('/n/' + n).catch(() => 0); add('all') })()"
    )
    server["/n/*"] = "ok"
    service(server, ITEMS, "--max-requests", 2, render=True)
    assert (len(server.targets), failures()) == (2, [])
    ifish("run")
    assert data("item") == ["all"]


@pytest.mark.soak
def test_a_page_that_hangs_fails_alone(server):
    server["/good"], server["/hangs"] = script("add('fine')"), script("while (true);")
    spec = "services: {s: {input: q, request: '$url/{{ input }}', render: true, output: {type: item, css: .item}}}"
    ifish(
        "run",
        write("s.yaml", spec, url=server.url),
        "--seed",
        "q=hangs",
        "--seed",
        "q=good",
        "--timeout",
        "4s",
    )
    assert data("item") == ["fine"]
    assert [(row["input"], "hangs" in row["error"]) for row in failures()] == [("hangs", True)]


@pytest.mark.soak
def test_a_browser_that_dies_is_started_again(server, quick_retries):
    def kill_once(_):
        server["/api"] = "again"
        for process in browsers():
            subprocess.run(["kill", f"-{signal.SIGKILL}", str(process)], capture_output=True)
        return "never seen"

    server["/r"], server["/api"] = script("fetch('/api').then(r => r.text()).then(add)"), kill_once
    service(server, ITEMS, render={"wait": ".item"})
    assert data("item") == ["again"]


@pytest.mark.soak
def test_a_crawl_follows_the_links_that_scripts_make_and_obeys_robots_txt(server):
    server["/robots.txt"] = reply("User-agent: *\nDisallow: /private", type="text/plain")
    server["/"] = script(
        "fetch('/private/api').catch(() => add('<a href=/next>on</a><a href=/private>no</a>'))"
    )
    server["/next"] = script("document.title = 'Made by script'")
    ifish("run", "web", "--seed", f"url={server.url}/", "--var", "render=true")
    assert "Made by script" in [page["title"] for page in data("page")]
    assert server.targets == ["/", "/next"]


def test_try_suggests_render_for_a_page_that_is_mostly_script(server):
    server["/r"] = "<div id=root></div><script src=/app.js></script>"
    service(server, ITEMS)
    tried = ifish("try", "s.yaml", "s", "x", status=None)
    assert "render: true" in tried.out + tried.err


def test_without_playwright_the_error_names_the_command(server, monkeypatch):
    monkeypatch.setattr("ifish_lang.plugins.browser.rendering.find_spec", lambda _: None)
    assert "pip install" in service(server, ITEMS, render=True, status=1).err


@pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")
@pytest.mark.soak
def test_it_reads_a_real_single_page_application(server):
    """Ray's dashboard, which is written in React, and takes its view from the URL's fragment."""
    folder = Path(find_spec("ray").origin).parent / "dashboard/client/build"

    def file(seen):
        path = folder / (seen.path.lstrip("/") or "index.html")
        return (
            reply(path.read_bytes(), type=mimetypes.guess_type(path)[0])
            if os.path.isfile(path)
            else reply("no", 404)
        )

    jobs = [
        {"job_id": f"0{n}", "entrypoint": f"python step{n}.py", "status": "SUCCEEDED", "start_time": 1}
        for n in (1, 2)
    ]
    server["/*"], server["/api/jobs/"] = file, jobs
    server["/api/authentication_mode"] = {"authentication_mode": "disabled"}
    output = {
        "type": "job",
        "css": "tbody tr",
        "fields": {"id": {"css": "td"}, "runs": {"css": "td:nth-child(4)"}},
    }
    service(server, output, request=f"{server.url}/#/jobs", render={"wait": "tbody tr"})
    assert data("job") == [{"id": "01", "runs": "python step1.py"}, {"id": "02", "runs": "python step2.py"}]
