"""What `changes` and `notify` say of a page, and from when `changes` counts."""

from support import ifish, write

from ifish_lang import Fish
from ifish_lang.store.queries.spans import moment


def refreshed_changes():
    ifish("run", "--refresh")
    return ifish("changes", "page", "--format", "jsonl").rows


def test_a_page_whose_title_and_text_change_is_one_change_with_both(server, monkeypatch):
    told = []
    server["/hook"] = lambda seen: told.append(seen.json()["message"]) or "ok"
    monkeypatch.setenv("IFISH_SECRET_ALERTS", f"json://{server.place}/hook")
    server["/"] = "<title>Open</title><p>Due in May</p>"
    spec = write("s.yaml", "{use: [web], notify: {news: {input: page, to: '{{ secrets.alerts }}'}}}")
    ifish("run", spec, "--seed", f"url={server.url}/")
    server["/"] = "<title>Closed</title><p>Due in June</p>"
    [change] = refreshed_changes()
    assert change["before"] == {"title": "Open", "text": "Due in May"}
    assert change["lines"] == ["- Due in May", "+ Due in June"]
    shown = [line.strip() for line in ifish("changes", "page", "--diff").out.splitlines()]
    assert shown[1:] == ["- title: Open", "+ title: Closed", "- Due in May", "+ Due in June"]
    assert told[0].split("\n  ")[1:] == ["title: Open → Closed", "- Due in May", "+ Due in June"]
    server["/"] = "<title>Open</title><p>Due in July</p>"
    assert [change["lines"] for change in refreshed_changes()] == [["- Due in June", "+ Due in July"]]


def test_digits_that_move_to_another_cell_are_a_change(server):
    server["/"] = "<table><tr><td>1</td><td>23</td></tr></table>"
    ifish("run", "web", "--seed", f"url={server.url}/")
    server["/"] = "<table><tr><td>12</td><td>3</td></tr></table>"
    assert [change["lines"] for change in refreshed_changes()] == [["- 1", "- 23", "+ 12", "+ 3"]]


def test_changes_count_from_the_start_of_a_refresh_that_a_later_run_went_on_with(server):
    server["/"] = "<p>Text</p>"
    ifish("run", "web", "--seed", f"url={server.url}/", "--fish", "s.fish")
    with Fish("s.fish") as fish:
        earlier = moment(fish._db, None) - 60
        fish._db.set_meta("changes since", earlier)
        assert [moment(fish._db, since) for since in (None, "refresh", "work")] == [earlier] * 3
        fish._db.rollback()
