"""Long and refused messages, with receivers that behave as ntfy, an SMS gateway and a mail server do."""

import random
import socket

import pytest
from aiosmtpd.controller import Controller
from support import reply, write

from ifish_lang import Fish
from ifish_lang.plugins.notify.delivery import MAX_PARTS, deliver
from ifish_lang.plugins.notify.parts import in_parts

SPEC = """
    types: {product: {key: sku}}
    services:
      shop: {request: $url/shop, every: 1d, output: {type: product, json: products}}
    notify:
      news: {input: product, to: "{{ secrets.alerts }}", text: "{{ input.price }}"}
"""


def changes(count, word="product"):
    return [f"changed {word} {number}: price: 10.50 → 9.75" for number in range(count)]


@pytest.fixture
def to(monkeypatch):
    return lambda urls: monkeypatch.setenv("IFISH_SECRET_ALERTS", urls)


@pytest.fixture
def ntfy(server, to, monkeypatch):
    monkeypatch.setattr("apprise.plugins.ntfy.NotifyNtfy.request_rate_per_sec", 0)
    told = []

    def publish(seen):
        if len(seen.json()["message"].encode()) > 4096:
            return reply('{"code": 40014, "error": "attachments not allowed"}', 400)
        told.append(seen.json()["message"])
        return {}

    server["/"] = publish
    to(f"ntfy://{server.place}/topic?mode=private")
    return told


@pytest.fixture
def watch(server):
    """Gives a function that sets the price and refreshes. It returns the statuses, the oldest first."""
    with Fish("s.fish") as fish:

        def refresh(price):
            server["/shop"] = {"products": [{"sku": "a", "price": price}]}
            fish.run(write("s.yaml", SPEC, url=server.url), refresh=True)
            return [row["status"] for row in reversed(fish.notifications())]

        refresh("first")
        yield refresh


def hook(server, path, answer):
    """The answer is the status for a text."""
    told = []

    def receive(seen):
        status = answer(seen.json()["message"])
        if status == 200:
            told.append(seen.json()["message"])
        return reply("", status)

    server[path] = receive
    return told


def test_parts_fit_and_account_for_every_line():
    chance = random.Random(1)
    for _ in range(300):
        lines = ["x" * chance.randint(1, 50) for _ in range(chance.randint(1, 40))]
        room = chance.randint(100, 300)
        parts = in_parts("\n".join(lines), lambda text, room=room: len(text) <= room, 3)
        assert len(parts) <= 3 and max(map(len, parts)) <= room
        told = "\n".join(parts).split("\n")
        if told != lines:
            assert told[:-1] == lines[: len(told) - 1]
            assert told[-1].startswith(f"... and {len(lines) - len(told) + 1} more")
    assert in_parts("x" * 250, lambda text: len(text) <= 100, 3) == ["x" * 100, "x" * 100, "x" * 50]


@pytest.mark.parametrize("word", ["product", "самовар" * 3, "🐟" * 9])
def test_ntfy_gets_every_change_of_a_long_message(ntfy, word):
    lines = changes(120, word)
    assert deliver("alerts", "news", "\n".join(lines)).is_complete
    assert len(ntfy) > 1
    assert "\n".join(ntfy).splitlines() == lines


@pytest.mark.parametrize(("choice", "count"), [("", MAX_PARTS), ("&overflow=truncate", 1)])
def test_the_parts_are_capped_and_the_rest_is_counted(ntfy, server, to, choice, count):
    to(f"ntfy://{server.place}/topic?mode=private{choice}")
    deliver("alerts", "news", "\n".join(changes(1000)))
    *told, note = "\n".join(ntfy).splitlines()
    assert len(ntfy) == count
    assert note == f"... and {1000 - len(told)} more; see `ifish notify`"


@pytest.mark.parametrize(
    ("choice", "count"), [("", MAX_PARTS), ("?overflow=truncate", 1), ("?overflow=upstream", 1)]
)
def test_a_thousand_changes_are_a_few_sms(server, to, monkeypatch, choice, count):
    monkeypatch.setattr("apprise.plugins.signal_api.NotifySignalAPI.body_maxlen", 160)
    monkeypatch.setattr("apprise.plugins.signal_api.NotifySignalAPI.request_rate_per_sec", 0)
    told = hook(server, "/v2/send", lambda _: 200)
    to(f"signal://{server.place}/15555550100{choice}")
    deliver("alerts", "shop/news: 1,000 changed (#1)", "\n".join(changes(1000)))
    assert len(told) == count
    if "upstream" in choice:
        assert told[0].endswith(changes(1000)[-1])
    else:
        assert max(map(len, told)) <= 160
        assert told[-1].endswith("more; see `ifish notify`")


def test_a_part_that_has_arrived_is_not_sent_again(server, to, watch):
    statuses = [200, 503, 200, 200]
    told = hook(server, "/", lambda _: statuses.pop(0))
    to(f"ntfy://{server.place}/topic?mode=private")
    text = "a" * 4000 + "b" * 4000 + "c"
    assert watch(text) == ["waiting"]
    assert watch(text) == ["sent"]
    assert "".join(told) == text


@pytest.mark.parametrize("status", [400, 403, 413, 422])
def test_a_refused_text_does_not_hold_up_later_messages(server, to, watch, status):
    told = hook(server, "/hook", lambda text: status if text == "odd" else 200)
    to(f"json://{server.place}/hook")
    assert watch("odd") == ["refused"]
    assert watch("later") == ["refused", "sent"]
    assert told == ["The text was refused; see `ifish notify`.", "later"]


@pytest.mark.parametrize("status", [400, 401, 429, 503])
def test_a_receiver_that_takes_nothing_loses_nothing_and_holds_up_no_other(server, to, watch, status):
    hook(server, "/broken", lambda _: status)
    told = hook(server, "/hook", lambda _: 200)
    to(f"json://{server.place}/broken, json://{server.place}/hook")
    watch("one")
    assert watch("two") == ["waiting", "waiting"]
    assert told == ["one", "two"]
    mended = hook(server, "/broken", lambda _: 200)
    assert watch("two") == ["sent", "sent"]
    assert mended == told == ["one", "two"]


@pytest.mark.parametrize(("answer", "is_refused"), [("554 Looks like spam", True), ("451 Later", False)])
def test_a_mail_server_can_refuse_a_text(to, answer, is_refused):
    class Filter:
        async def handle_DATA(self, server, session, envelope):
            is_first = not answers
            answers.append(answer if is_first else "250 OK")
            return answers[-1]

    answers = []
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    controller = Controller(Filter(), hostname="127.0.0.1", port=port)
    controller.start()
    try:
        to(f"mailto://127.0.0.1:{port}?from=fish@example.org&to=me@example.org")
        delivery = deliver("alerts", "news", "cheap watches")
    finally:
        controller.stop()
    assert (bool(delivery.refusals), delivery.is_complete) == (is_refused, is_refused)


def test_an_open_page_learns_that_a_message_was_sent(server, to, watch):
    def version():
        with Fish("s.fish") as fish:
            return fish.status()["version"]

    while_sending = []
    hook(server, "/hook", lambda _: while_sending.append(version()) or 200)
    to(f"json://{server.place}/hook")
    assert watch("second") == ["sent"]
    assert version() > while_sending[0]
