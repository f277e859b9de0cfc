"""A plug-in's executor is chosen by a flag and a keyword of its own."""

import sys
from pathlib import Path

import pytest
from support import data, forget_plugins, ifish, write

from ifish_lang import Fish, UsageError

HOOKS = """
from contextlib import nullcontext
from ifish_lang.plugin import ExecutorOption, hookimpl
from ifish_lang.plugin.stores import LocalExecutor

made = []

class Farm(LocalExecutor):
    def __init__(self, runtime, address, workers):
        super().__init__(runtime.environment, runtime.timeouts)
        made.append((address, workers))

    def running(self):
        return nullcontext()

    def adopt(self):
        pass

@hookimpl
def executors():
    return {"fish-farm": ExecutorOption(Farm, "work on the farm")}
"""
SPEC = "rules: {r: {input: name, output: {type: loud, value: '{{ input | upper }}'}}}"


@pytest.fixture(autouse=True)
def farm(monkeypatch):
    write("site/farm.py", HOOKS)
    write("site/farm-1.dist-info/METADATA", "Name: farm\nVersion: 1\n")
    write("site/farm-1.dist-info/entry_points.txt", "[ifish]\nfarm = farm\n")
    write("own.yaml", SPEC)
    monkeypatch.syspath_prepend(Path("site").resolve())
    forget_plugins()
    yield
    sys.modules.pop("farm", None)
    forget_plugins()


def test_a_flag_and_a_keyword_choose_the_executor():
    assert "work on the farm" in ifish("run", "--help").out
    ifish("run", "--fish-farm", "own.yaml", "--seed=name=ann")
    assert data("loud") == ["ANN"]
    ifish("run", "--fish-farm", "barn:1", "--workers=2")
    with Fish("own.fish") as fish:
        fish.run(fish_farm=True, ray=False, workers=3)
        fish.run(fish_farm=False)
    assert sys.modules["farm"].made == [(None, None), ("barn:1", 2), (None, 3)]


def test_a_run_has_one_executor_and_workers_need_one():
    assert "cannot be used together" in ifish("run", "own.yaml", "--fish-farm", "--ray", status=2).err
    assert "needs --ray or --fish-farm" in ifish("run", "own.yaml", "--workers=2", status=2).err


def test_an_executor_that_is_switched_off_is_an_error(monkeypatch):
    monkeypatch.setenv("IFISH_PLUGINS_OFF", "farm")
    forget_plugins()
    assert "switches off farm" in ifish("run", "own.yaml", "--fish-farm", status=2).err
    with Fish("own.fish") as fish, pytest.raises(UsageError, match="switches off farm"):
        fish.run("own.yaml", fish_farm=True)
