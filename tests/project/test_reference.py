"""Holds the reference pages against the commands and routes that exist."""

import re

import pytest
import reference_tables

from ifish_lang.cli.arguments import CommandParser
from ifish_lang.operations import registry


@pytest.mark.parametrize("page", ["commands.md", "api.md"])
def test_the_tables_are_current(page):
    written = (reference_tables.REFERENCE / page).read_text()
    assert written == reference_tables.current(page), "run `python tests/project/reference_tables.py`"


def test_each_flag_is_documented_under_its_own_command():
    page = (reference_tables.REFERENCE / "commands.md").read_text()
    sections = dict(re.findall(r"^### ifish (\S+)\n(.*?)(?=^#|\Z)", page, re.M | re.S))
    assert sections.keys() == registry.commands().keys()
    for name, operation in registry.commands().items():
        first_cells = " ".join(re.findall(r"^\| (.*?) \|", sections[name], re.M))
        flags = set(CommandParser(operation)._option_string_actions) - {"-h", "--help"}
        assert set(re.findall(r"`(-[\w-]+)", first_cells)) == flags, name


def test_every_route_is_documented_under_its_method():
    page = (reference_tables.REFERENCE / "api.md").read_text()
    sections = dict(re.findall(r"^## (GET|POST)\n(.*?)(?=^## |\Z)", page, re.M | re.S))
    for name, operation in registry.routes().items():
        assert f"| `{name}` |" in sections[operation.method]
