"""Connection strings, with and without the plug-in that reads them."""

import os
from pathlib import Path

import pytest
from support import forget_plugins, ifish, write

from ifish_lang import Fish
from ifish_lang.core import plugins
from ifish_lang.core.errors import UsageError
from ifish_lang.store.db.places import place_of
from ifish_lang.store.db.urls import without_passwords

pytestmark = pytest.mark.files
URLS = [
    "postgresql://me:hush1@127.0.0.1:1",
    "POSTGRES+psycopg://me:hush1@hush2/hush3?hush4=hush5&hush6@127.0.0.1:1/db?sslmode=disable",
    "postgresql://me@127.0.0.1:1/db?schema=s&password=hush1@hush2&hush3",
]
NEARLY_URLS = [
    "postgresql:/me:hush1@127.0.0.1/db",
    "postgres:me:hush1@127.0.0.1",
    "postgres:/127.0.0.1/db?password=hush1",
    "jdbc:postgresql://127.0.0.1/db?password=hush1",
    "host=127.0.0.1 password=hush1",
]


@pytest.fixture
def off(monkeypatch):
    monkeypatch.setenv(plugins.SWITCH, "postgres")
    forget_plugins()
    yield
    forget_plugins()


@pytest.mark.parametrize("text", URLS + NEARLY_URLS)
def test_with_the_plugin_off_a_connection_string_is_refused_and_never_quoted(off, text):
    said = ifish("run", write("s.yaml", "seeds: [q: a]"), "--fish", text, status=2).err
    assert "IFISH_PLUGINS_OFF switches off postgres" in said and "hush" not in said
    with pytest.raises(UsageError, match="no plug-in provides"):
        Fish(text)
    assert os.listdir() == ["s.yaml"]


@pytest.mark.parametrize("url", URLS)
def test_with_the_plugin_off_a_url_in_the_wrong_place_is_not_taken_for_a_spec(off, url):
    assert "goes after --fish" in ifish("run", url, status=2).err
    for words in ([url], ["show", "--format", url], ["show", f"--fsh={url}"]):
        assert "hush" not in ifish(*words, status=2).err
    assert not os.listdir()


@pytest.mark.parametrize("text", [*NEARLY_URLS, "postgres:db", "mysql://me:hush1@127.0.0.1/db"])
def test_what_only_resembles_the_url_of_a_fish_is_refused(text):
    with pytest.raises(
        UsageError, match=r"^a fish is a file, or a URL that begins with postgresql:// or postgres://$"
    ):
        place_of(text)


@pytest.mark.parametrize("name", ["notes:me@home.fish", "2026-01-01T10:30:00.fish", "postgres.fish"])
def test_an_odd_name_of_a_file_stays_one(name):
    assert place_of(name) == Path(name)


def test_a_url_without_a_password_is_quoted_whole():
    url = "postgresql://127.0.0.1:5432/db?user=me@office"
    assert without_passwords(f"cannot connect to {url}", [url]) == f"cannot connect to {url}"
