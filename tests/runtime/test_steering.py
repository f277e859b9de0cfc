"""The user can pause a run, and change its seeds, vars and likes."""

import threading
import time

from support import data, ifish, rows, until, write


def values(fish, kind):
    return sorted(row.data for row in fish.show(kind))


PAGED = 'services: {list: {request: $url/r, paginate: {by: page}, output: {type: n, json: "@"}}}'


def test_a_pause_holds_between_two_pages(fish, server):
    server["/r"] = lambda seen: (time.sleep(0.01), [int(seen.query["page"])] * (len(server.log) <= 60))[1]
    fish.start(write("s.yaml", PAGED, url=server.url))
    until(lambda: len(server.log) > 2)
    fish.pause()
    asked = len(server.log)
    fish.wait()
    assert len(server.log) <= asked + 1 < 60  # one may have been on its way
    fish.resume()
    fish.wait()
    assert values(fish, "n") == list(range(1, 61)) and len(server.log) == 61


def test_a_seed_on_a_new_site_leaves_waiting_and_running_work_alone(fish, servers):
    first, second = servers(), servers()
    arrived = threading.Event()
    first["/"] = "<a href=/slow>a</a>"
    first["/slow"] = lambda _: (
        arrived.is_set() or (arrived.set(), first.closing.wait()),
        "<title>t</title>",
    )[1]
    second["/"] = "<title>other</title>"
    fish.start("web", seeds=[("url", f"{first.url}/")])
    arrived.wait(30)
    fish.add("url", f"{second.url}/")
    fish.stop()
    fish.run()
    assert fish.counts()["page"] == 3


def test_a_precondition_that_changes_in_mid_run_holds_for_waiting_tasks(fish, server):
    server["/"] = "".join(f"<a href=/{n}>a</a>" for n in range(30))
    server["/*"] = "<title>t</title>"
    fish.start("web", seeds=[("url", f"{server.url}/")], rate="20/s")
    until(lambda: len(server.targets) > 2)
    fish.load(vars={"exclude": r"/\d+$"})
    fish.wait()
    assert fish.counts()["page"] == 1


def test_a_like_can_be_taken_back():
    ifish(
        "run",
        write(
            "s.yaml",
            "types: {t: {key: id}}\nrules: {r: {input: q, output: {type: t, value: {id: '{{ input }}'}}}}",
        ),
        "--seed=q=abc",
    )
    [before] = rows("t")
    ifish("like", "--id", before["id"])
    ifish("like", "--id", before["id"], "--undo")
    ifish("run")
    assert rows("t") == [before] and not data("like")
    assert "no like or dislike" in ifish("dislike", "--id", before["id"], "--undo", status=2).err
