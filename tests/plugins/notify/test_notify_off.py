"""With the plug-in switched off, `notify` is refused, and a fish loses nothing."""

import json
import os
import subprocess

import pytest
from support import COMMAND, ifish, write
from test_notify import SPEC, Shop, outbox


def without_notify(*words):
    environment = os.environ | {"IFISH_PLUGINS_OFF": "notify"}
    return subprocess.run([*COMMAND, *map(str, words)], env=environment, text=True, capture_output=True)


@pytest.fixture
def shop(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_ALERTS", f"json://{server.place}/hook")
    return Shop(server)


def test_a_fish_with_notify_does_not_run_and_its_message_waits(shop, server):
    shop.start()
    server["/hook"] = (503, {}, b"")
    shop.refresh(a=8)
    shop.prices["b"] = 21
    refused = without_notify("run", "--refresh")
    assert refused.returncode == 2
    assert "no plug-in provides the key 'notify'; IFISH_PLUGINS_OFF switches off notify" in refused.stderr
    server["/hook"] = shop.hook
    shop.refresh()
    assert shop.told == ["changed product a: price: 10 → 8", "changed product b: price: 20 → 21"]
    assert outbox() == ["sent", "sent"]


def test_a_first_fill_that_began_without_the_plug_in_is_no_news(shop, server):
    spec = write("s.yaml", SPEC.partition("    notify:")[0], url=server.url, every="1d")
    assert without_notify("run", spec, "--offline").returncode == 0
    shop.start()
    shop.refresh(a=8)
    assert shop.told == ["changed product a: price: 10 → 8"]


def test_the_schema_and_the_macro_come_from_the_plug_in():
    spec = write("s.hy", '(defnotify news :input product :to "{{ secrets.alerts }}")')
    assert "no plug-in provides the form 'defnotify'" in without_notify("check", spec).stderr
    ifish("check", spec)  # It must not use the code that was compiled without the macro.
    assert "notify" not in json.loads(without_notify("schema").stdout)["properties"]
    assert "notify" in json.loads(ifish("schema").out)["properties"]
