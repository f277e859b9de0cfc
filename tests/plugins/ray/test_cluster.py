"""Runs on Ray, against runs in one process. Every instance here is on loopback."""

import contextlib
import importlib.util
import itertools
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import support
from support import data, failures, ifish, redirect, reply, until, write

from ifish_lang import Fish
from ifish_lang.cli.arguments import parse_arguments
from ifish_lang.plugins.ray import executor, pool
from ifish_lang.plugins.ray.connection import LocalInstance
from ifish_lang.plugins.ray.costs import Costs

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="the extra `ray` is not installed")

CHAIN = """
    seeds: [{q: [a, b]}]
    services:
      search:
        input: q
        request: "$URL/search?q={{ input }}"
        paginate: {by: page}
        output: {type: item, json: "items[]"}
      detail:
        input: item
        request: "$URL/item/{{ input }}"
        errors: [{status: 403, do: skip}]
        output: {type: price, json: price}
"""
CODE = """
    (import os)
    (setv seen [])
    (defrule double [p price] (emit doubled (* 2 p)) (emit pid (os.getpid)))
    (defrule origin [p price] (for [link chunk.links-in] (emit priced link.source.data)))
    (defrule blocking [q q] :service True (emit word (. (fetch f"$URL/word/{q}") text)))
    (defrule broken [q q] (/ 1 0))
    (defrule remember [q q] (.append seen q) (emit nth (len seen)))
    (defobserver count :watch price (emit prices (len (chunks "price"))) (emit owner (os.getpid)))
"""


@pytest.fixture(scope="module")
def cluster():
    with contextlib.closing(LocalInstance(2)) as instance:
        yield instance.read_address()


@pytest.fixture
def eager(monkeypatch):
    """The commands that the test starts send even light rules to workers. Its scripts import `eager_ray` for that."""
    monkeypatch.setattr(support, "COMMAND", [sys.executable, "-m", "eager_ray"])
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)


@pytest.fixture
def site(server):
    def search(seen):
        page = int(seen.query["page"])
        return {"items": [f"{seen.query['q']}{page}{i}" for i in range(3)] if page <= 4 else []}

    def page(seen):
        number = int(seen.last)
        links = "".join(f'<a href="/p/{n % 40}">to {n}</a>' for n in (2 * number + 1, 2 * number + 2))
        return f'<title>{number}</title>{links}<a href="/moved">m</a><a href="/private">p</a><a href="/x.png">x</a>'

    server["/search"], server["/p/*"] = search, page
    server["/item/*"] = lambda seen: reply("", 403) if seen.last == "a10" else {"price": int(seen.last, 16)}
    server["/word/*"] = lambda seen: seen.last * 2
    server["/moved"], server["/x.png"] = redirect("/p/3"), reply(b"x", type="image/png")
    server["/robots.txt"] = reply("User-agent: *\nDisallow: /private", type="text/plain")
    write("chain.yaml", CHAIN, URL=server.url)
    write("rules.hy", CODE, URL=server.url)
    return server


def links(path):
    """Every live link, and so every live fact, but for those that name a process."""
    with Fish(path) as fish:
        return set(
            fish._db.all(
                "SELECT s.type, sc.data, r.name, t.type, tc.data, l.note, l.evidence IS NULL FROM link l "
                "JOIN rule r ON r.id = l.rule JOIN fact t ON t.id = l.target JOIN chunk tc ON tc.id = t.chunk "
                "LEFT JOIN fact s ON s.id = l.source LEFT JOIN chunk sc ON sc.id = s.chunk "
                "WHERE l.retired IS NULL AND t.retired IS NULL AND t.type NOT IN ('pid', 'owner', 'prices')"
            )
        )


def everything(site, fish):
    return ("run", "chain.yaml", "rules.hy", "web", "--seed", f"url={site.url}/p/0", "--fish", fish)


def ended(process):
    status = process.wait(90)
    assert status == 0, process.stderr.read()
    return process


def working_in(place):
    """The other processes that work in this folder."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(folder / "cwd") == str(place) and int(folder.name) != os.getpid():
                found.append(int(folder.name))
        except OSError:
            continue
    return found


@needs_ray
@pytest.mark.soak
def test_the_links_equal_those_of_one_process_and_so_do_the_requests(site, cluster, eager, processes):
    ifish(*everything(site, "one.fish"))
    alone = sorted(site.targets)
    site.log.clear()
    owner = ended(processes(*everything(site, "ray.fish"), "--ray", cluster))
    assert links("ray.fish") == links("one.fish") and len(links("one.fish")) > 300
    assert sorted(site.targets) == alone and "/private" not in alone
    assert {row["error"] for row in failures("--fish", "ray.fish")} == {
        "rules.hy:6: ZeroDivisionError: division by zero"
    }
    assert owner.pid not in data("pid", "--fish", "ray.fish")
    assert data("owner", "--fish", "ray.fish") == [owner.pid]
    assert data("prices", "--fish", "ray.fish") == [23]

    site.log.clear()
    write("chain.yaml", CHAIN.replace("type: item, json", "type: item, note: edited, json"), URL=site.url)
    ifish("run", "chain.yaml", "--fish", "one.fish")
    ended(processes("run", "chain.yaml", "--fish", "ray.fish", "--ray", cluster))
    assert links("ray.fish") == links("one.fish") and not site.targets


@needs_ray
@pytest.mark.soak
def test_killed_workers_lose_nothing_and_a_later_spec_reaches_the_new_ones(site, cluster, eager, processes):
    ifish(*everything(site, "one.fish"))
    search, reached, killed = site.routes["/search"], threading.Event(), threading.Event()

    def stall(seen):
        if seen.query["page"] == "3":
            reached.set()
            killed.wait(60)
        return search(seen)

    site["/search"] = stall
    site.log.clear()
    owner = processes(*everything(site, "ray.fish"), "--ray", cluster, "--stay")
    assert reached.wait(60)
    victims = until(lambda: data("pid", "--fish", "ray.fish"))
    for pid in victims:
        os.kill(pid, signal.SIGKILL)
    killed.set()
    until(lambda: links("ray.fish") == links("one.fish"), 60)
    assert site.targets.count("/search?q=a&page=1") == 1

    write("later.hy", "(import os) (defrule later [p price] (emit later-pid (os.getpid)))")
    ifish("load", "later.hy", "--fish", "ray.fish")
    assert not {owner.pid, *victims} & set(until(lambda: data("later-pid", "--fish", "ray.fish")))
    ifish("stop", "--fish", "ray.fish")
    assert "a worker was lost" in ended(owner).stderr.read()


@needs_ray
@pytest.mark.soak
def test_limits_and_the_budget_hold_across_workers(servers, cluster, eager, processes):
    slow, paced = servers(), servers()
    slow["/*"], paced["/*"] = lambda seen: time.sleep(0.1) or {"n": 1}, {"n": 1}
    write(
        "s.yaml",
        """
        services:
          slow: {input: q, per-host: 3, request: "$SLOW/{{ input }}", output: {type: n, json: n}}
          paced: {input: q, rate: 10/s, request: "$PACED/{{ input }}", output: {type: n, json: n}}
        """,
        SLOW=slow.url,
        PACED=paced.url,
    )
    seeds = [f"--seed=q={n}" for n in range(50)]
    ended(processes("run", "s.yaml", *seeds, "--max-requests", 60, "--ray", cluster))
    assert len(slow.log) + len(paced.log) == 60 and slow.most_active == 3
    times = [seen.at for seen in paced.log]
    assert min(later - earlier for earlier, later in zip(times, times[5:], strict=False)) > 0.35


@needs_ray
@pytest.mark.soak
def test_busy_hosts_get_the_requests_of_one_process(servers, cluster, eager, processes):
    """Many jobs are under way at once, with equal requests among them, and with replies of every kind."""
    api, site, paced, mirror = servers(), servers(), servers(), servers()

    def once_the_item_is_asked(seen):
        until(lambda: f"/item/{seen.last}" in api.targets)
        return {"n": int(seen.last)}

    def item(seen):
        time.sleep(seen.last in ("193", "199"))  # while another service asks for it too
        odd = {3: reply("", 404), 5: redirect(f"/other/{seen.last}"), 7: reply("no", 403)}
        return odd.get(int(seen.last) % 10, {"n": int(seen.last)})

    def page(seen):
        number = int(seen.last)
        links = (
            f'<a href="/{part}/{(2 * number + n) % 150}">on</a>' for n in (1, 2) for part in ("p", "private")
        )
        return f"<title>{number}</title>{''.join(links)}"

    api["/item/*"], api["/other/*"], site["/p/*"], paced["/*"] = item, {"n": -1}, page, {"n": 1}
    mirror["/*"] = once_the_item_is_asked
    site["/robots.txt"] = reply("User-agent: *\nDisallow: /private", type="text/plain")
    spec = """
        types: {q: {is: integer}}
        services:
          item: {input: q, request: "$API/item/{{ input // 2 }}", output: {type: n, json: n}}
          paced: {input: q, when: "{{ input < 80 }}", rate: 40/s, request: "$PACED/{{ input }}", output: {type: m, json: n}}
        """
    write("s.yaml", spec, API=api.url, PACED=paced.url)
    mirrored = """
        seeds: [r: 193, r: 199]
        services:
          mirror: {input: r, request: "$URL/{{ input }}", output: {type: s, json: n}}
          again: {input: s, request: "$API/item/{{ input }}", output: {type: o, json: n}}
        """
    write("q.txt", "\n".join(map(str, range(400))))
    run = (
        "run",
        "s.yaml",
        write("mirror.yaml", mirrored, URL=mirror.url, API=api.url),
        "web",
        "--seeds=q=q.txt",
        f"--seed=url={site.url}/p/0",
        "--max-requests=none",
        "--max-depth=none",
    )
    ifish(*run, "--fish", "one.fish")
    alone = [sorted(server.targets) for server in (api, site, paced, mirror)]
    for server in (api, site, paced, mirror):
        server.log.clear()
    told = ended(processes(*run, "--fish", "ray.fish", "--ray", cluster)).stderr.read()
    assert [sorted(server.targets) for server in (api, site, paced, mirror)] == alone
    assert links("ray.fish") == links("one.fish") and f"{sum(map(len, alone))} requests" in told
    times = [seen.at for seen in paced.log]
    assert min(later - earlier for earlier, later in zip(times, times[20:], strict=False)) > 0.4
    assert (
        api.most_active <= 4 and "/item/199" in ifish("why", "199", "--fish", "ray.fish", "--format=json").out
    )

    api.log.clear()
    ended(
        processes(
            "run",
            "s.yaml",
            "--seeds=q=q.txt",
            "--fish",
            "few.fish",
            "--max-requests=200",
            "--per-host=2",
            "--ray",
            cluster,
        )
    )
    assert len(api.log) + len(paced.log) - 80 == 200


@needs_ray
@pytest.mark.soak
def test_a_suspect_reply_on_a_worker_is_set_aside(server, cluster, eager, processes):
    server["/*"] = lambda seen: {"items": [] if int(seen.last) % 50 == 49 else [seen.last]}
    spec = "services: {s: {input: q, request: '$URL/{{ input }}', min-matches: 1, output: {type: n, json: items}}}"
    seeds = write("q.txt", "\n".join(map(str, range(200))))
    ended(processes("run", write("s.yaml", spec, URL=server.url), f"--seeds=q={seeds}", "--ray", cluster))
    with contextlib.closing(sqlite3.connect("s.fish")) as db:
        suspects = sorted(
            int(url.rpartition("/")[2]) for (url,) in db.execute("SELECT url FROM response WHERE suspect")
        )
    assert suspects == sorted(int(row["input"]) for row in failures()) == [49, 99, 149, 199]


@needs_ray
def test_the_guard_secrets_cookies_retries_and_timeouts(servers, cluster, eager, processes, monkeypatch):
    server, inside, tries = servers(), servers(), itertools.count()
    monkeypatch.setenv("IFISH_SECRET_KEY", "made-up-key")
    server["/keyed"] = lambda seen: {"said": f"hello {seen.query['key']}"}
    server["/echo"] = {"said": "leaked made-up-key"}
    server["/astray"] = redirect(f"{inside.url}/")
    server["/door"] = reply(status=302, Location="/room", Set_Cookie="pass=1")
    server["/room"] = lambda seen: {"said": seen.headers.get("cookie")}
    server["/flaky"] = lambda seen: {"said": "at last"} if next(tries) else reply("", 500)
    write(
        "s.hy",
        """
        (seed q "x")
        (defservice keyed :input q :request "$URL/keyed?key={{ secrets.key }}" :output {:type keyed :json "said"})
        (defrule paths [_ keyed] (for [path ["echo" "astray" "door" "flaky"]] (emit path path)))
        (defservice plain :input path :request "$URL/{{ input }}" :output {:type said :json "said"})
        (defrule endless [_ q] :timeout "0.3s" (while True))
        (defrule reads-file [_ q] (emit filed (with [file (open "here.txt")] (.read file))))
        (defrule reads-on [_ q] (emit known (state "none" "nothing")))
        """,
        URL=server.url,
    )
    write("here.txt", "only the owner has it")
    ended(processes("run", "s.hy", "--ray", cluster))
    assert data("filed") == ["only the owner has it"]
    assert data("keyed") == ["hello __secret_key__"] and data("known") == ["nothing"]
    assert data("said") == ["at last", "leaked __secret_key__", "pass=1"]
    errors = {row["rule"]: row["error"] for row in failures()}
    assert "refused" in errors["plain"] and "still running after 0.3 s" in errors["endless"]
    assert not inside.log


@needs_ray
@pytest.mark.soak
def test_python_objects_and_a_learning_pack_stay_with_the_owner_which_can_pause(site, cluster, eager):
    write(
        "script.py",
        """
        import os, eager_ray
        from ifish_lang import Fish, emit
        with Fish("f.fish") as fish:
            @fish.rule("page")
            def mine(chunk):
                emit("owner", os.getpid())
            fish.start("study", ray="$ADDRESS", workers=1)
            fish.pause()
            fish.add("url", "$URL/p/0")
            fish.wait()
            assert not list(fish.show("response"))
            assert fish.step()[0] == "web/fetch"
            fish.resume()
            fish.wait()
        print(os.getpid())
        """,
        URL=site.url,
        ADDRESS=cluster,
    )
    printed = subprocess.run([sys.executable, "script.py"], stdout=subprocess.PIPE, check=True, timeout=90)
    assert data("owner") == [int(printed.stdout)] and not failures()
    assert len(data("profile")) == len(data("page")) == 40


@needs_ray
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.soak
def test_a_local_instance_ends_with_its_owner(site, eager, processes, tmp_path, number):
    reached, search = threading.Event(), site.routes["/search"]
    site["/search"] = lambda seen: (
        search(seen) if seen.query["page"] < "3" else reached.set() or (site.closing.wait() and None)
    )
    owner = processes("run", "--ray", "chain.yaml", "--workers", 1)
    assert reached.wait(60)
    until(lambda: data("price"))
    assert len(working_in(tmp_path)) > 3
    owner.send_signal(number)
    owner.wait(30)
    until(lambda: not working_in(tmp_path))
    site["/search"] = search
    ifish("run", "--fish", "chain.fish")
    ifish("run", "chain.yaml", "--fish", "one.fish")
    assert links("chain.fish") == links("one.fish")


@pytest.mark.soak
@needs_ray
def test_a_worker_on_another_machine_leaves_private_addresses_to_the_owner(site, cluster, eager):
    write(
        "s.hy",
        """
        (import os) (seed q "x")
        (defrule private [_ q] (await (fetch "$URL/word/a")) (emit fetcher (os.getpid)))
        (defrule local [_ q] (emit pid (os.getpid)))
        """,
        URL=site.url,
    )
    script = (
        "import os, ray, ifish_lang, eager_ray; ray.runtime_context.RuntimeContext.get_node_id = lambda _: 'elsewhere';"
        f"ifish_lang.Fish('f.fish').run('s.hy', ray='{cluster}', workers=1); print(os.getpid())"
    )
    owner = int(subprocess.check_output([sys.executable, "-c", script], timeout=90))
    assert data("fetcher") == [owner] != data("pid") and site.targets == ["/word/a"]


TURNING = """
    (import os time)
    (defn work [seconds]
      (setv end (+ (time.thread-time) seconds))
      (while (< (time.thread-time) end)))
    (defrule light [n n] (emit light-pid (os.getpid)))
    (defrule inline [n n] (work (if (< n 0) 0 0.03)) (emit inline-pid (os.getpid)))
    (defrule threaded [n n] :service True (work (if (< n 0) 0 0.03)) (emit threaded-pid (os.getpid)))
"""


@needs_ray
def test_light_rules_do_not_even_start_ray(site, monkeypatch):
    started = []
    monkeypatch.setattr(pool.Pool, "start", lambda self: started.append(self))
    ifish(*everything(site, "ray.fish"), "--ray")
    assert data("pid", "--fish", "ray.fish") == [os.getpid()]
    assert not started


@needs_ray
@pytest.mark.soak
def test_a_rule_that_turns_heavy_moves_and_a_light_one_stays(cluster, monkeypatch):
    monkeypatch.setattr(executor, "HEAVY_SECONDS_BEFORE_STARTING", 0.1)
    numbers = itertools.count()

    def pids(kind):
        return {chunk.data for chunk in fish.show(f"{kind}-pid")}

    def both_have_moved():
        fish.add("n", next(numbers))
        fish.wait()
        time.sleep(0.2)
        return len(pids("inline")) == len(pids("threaded")) == 2

    with Fish("f.fish") as fish:
        fish.start(write("s.hy", TURNING), ray=cluster, workers=1)
        fish.add("n", *range(-100, 0))
        fish.wait()
        assert pids("inline") == pids("threaded") == {os.getpid()}
        fish.add("n", *itertools.islice(numbers, 25))
        until(both_have_moved, 90)
        assert pids("light") == {os.getpid()}


def test_a_cost_follows_the_latest_jobs_and_counts_for_each_response():
    costs = Costs()
    costs.learn("paged", 0.3, responses=1000)
    assert not costs.is_heavy("paged")
    costs.learn("rule", 0.1, responses=1)
    assert costs.is_heavy("rule")
    for _ in range(100):
        costs.learn("rule", 0.0003, responses=1)
    assert not costs.is_heavy("rule")


@needs_ray
def test_the_run_goes_on_if_ray_does_not_start(monkeypatch):
    monkeypatch.setattr(executor, "HEAVY_SECONDS_BEFORE_STARTING", 0)
    monkeypatch.setattr(sys, "executable", "true")
    said = ifish("run", write("s.hy", TURNING + "".join(f"(seed n {n})" for n in range(5))), "--ray").err
    assert "Ray did not start" in said and "The run goes on without Ray" in said
    assert data("inline-pid") == [os.getpid()]


def test_with_the_plugin_off_it_says_so(processes):
    process = processes("run", "web", "--ray", env=os.environ | {"IFISH_PLUGINS_OFF": "ray"})
    assert process.wait(60) == 2
    assert "no plug-in provides --ray; IFISH_PLUGINS_OFF switches off ray" in process.stderr.read()


def test_a_spec_is_not_taken_for_an_address():
    for words, ray in [
        (["--ray", "s.yaml"], True),
        (["s.yaml", "--ray"], True),
        (["--ray", "head:6379", "s.yaml"], "head:6379"),
        (["s.yaml"], False),
    ]:
        _, arguments = parse_arguments(["run", *words])
        assert (arguments.ray, arguments.specs) == (ray, ["s.yaml"])


@needs_ray
def test_a_wrong_address_is_reported(server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert f"no Ray cluster answers at {address}" in ifish("run", "web", "--ray", address, status=1).err
    assert "HOST:PORT" in ifish("run", "web", "--ray=head", status=2).err
    assert "from 1 to" in ifish("run", "web", "--ray", "--workers", 0, status=2).err


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert ".[ray]" in ifish("run", "web", "--ray", status=2).err
