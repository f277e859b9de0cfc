"""`teach --render`, in a real Chromium."""

import shutil
from pathlib import Path

import pytest
from support import data, ifish, reply

needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
PRODUCTS = [{"id": n, "name": f"Kettle {n}", "price": f"{n}.50"} for n in range(1, 24)]
NAMES = {product["name"] for product in PRODUCTS}
PAGE = """<title>Shop</title><body><nav><a href=/>Home</a></nav><h1>Kettles</h1><div id=list></div>%s
<script>
const list = document.querySelector('#list'), more = document.querySelector('button');
let at = 0;
const add = rows => { at += rows.length; for (const row of rows) list.insertAdjacentHTML('beforeend',
  `<div class=card style="height:300px"><h2 class=name>${row.name}</h2><span class=price>${row.price}</span></div>`) };
fetch('/menu');
%s
load();
if (more) more.onclick = load; else onscroll = () => innerHeight + scrollY > document.body.scrollHeight - 50 && load();
</script>"""
BUTTON = "<button class=btn>Load more</button>"
POSTING = """let busy; const load = async () => { if (busy) return; busy = true;
add((await (await fetch('/api', {method: 'POST', headers: {'content-type': 'application/json', %s},
  body: JSON.stringify({window: {at}})})).json()).hits); busy = false };"""
BUILT_IN = """const all = [...Array(23).keys()].map(n => ({name: `Kettle ${n + 1}`, price: `${n + 1}.50`}));
const load = () => setTimeout(() => add(all.slice(at, at + 5)), 200);"""


def serve(server, control, script, token=None):
    def api(seen):
        at = seen.json()["window"]["at"]
        return (
            {"hits": PRODUCTS[at : at + 10]}
            if token in (None, seen.headers.get("x-token"))
            else reply("no", 403)
        )

    server["/"] = PAGE % (control, script)
    server["/api"] = api
    server["/menu"] = [{"name": f"Aisle {n}", "id": n, "link": f"/aisle/{n}"} for n in range(60)]


def taught(server):
    ifish("teach", f"{server.url}/", "--render", "--rows", "product", "-o", "k.yaml")
    ifish("run", "k.yaml")
    assert {row["name"] for row in data("product")} == NAMES
    return Path("k.yaml").read_text()


@needs_browser
@pytest.mark.parametrize(
    "control", [BUTTON, pytest.param("", marks=pytest.mark.soak)], ids=["button", "scrolling"]
)
def test_a_page_that_fetches_its_rows_gives_a_service_for_that_api(server, control):
    serve(server, control, POSTING % "'x-token': 'Zq8xW3vT1yU7Kd2Lm9Pa'")
    spec = taught(server)
    assert f"{server.url}/api" in spec
    assert "render" not in spec
    assert "secrets" not in spec


@needs_browser
@pytest.mark.soak
@pytest.mark.parametrize("control, key", [(BUTTON, "click"), ("", "scroll: true")])
def test_a_page_that_has_its_rows_in_a_script_is_rendered_to_its_end(server, control, key):
    serve(server, control, BUILT_IN)
    assert key in taught(server)


@needs_browser
@pytest.mark.soak
def test_an_api_that_wants_the_token_of_its_page_is_left_to_the_browser(server):
    serve(server, BUTTON, POSTING % "'x-token': 'Zq8xW3vT1yU7Kd2Lm9Pa'", "Zq8xW3vT1yU7Kd2Lm9Pa")
    assert "click" in taught(server)


@pytest.mark.parametrize("values", [[], ["name=Kettle 1"]])
def test_an_empty_shell_gets_advice_to_render(server, values):
    serve(
        server,
        BUTTON + "<footer>Kettles and more, since 1921. All rights are reserved.</footer>",
        BUILT_IN.replace("Kettle", "K"),
    )
    assert "add --render" in ifish("teach", f"{server.url}/", *values, status=2).err
