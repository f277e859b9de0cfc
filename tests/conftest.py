import gc
import os
import runpy
import subprocess

import postgres
import pytest
from hypothesis import HealthCheck, settings
from support import ROOT, Server, forget_plugins, spawn

from ifish_lang.core import plugins

pytest_plugins = ["pages"]
gc.set_threshold(50_000, 10, 100)  # The command also collects seldom.

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=1000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="keep every test's fish in PostgreSQL")


def pytest_configure(config):
    if config.getoption("--postgres") and "HYPOTHESIS_PROFILE" not in os.environ:
        settings.register_profile("few", settings.get_profile("quick"), max_examples=8)  # a schema for each
        settings.load_profile("few")


def pytest_collection_modifyitems(items):
    """The folders with slow files go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("engine", "ui", "project", "specs", "store"))


def pytest_runtest_setup(item):
    if item.config.getoption("--postgres") and item.get_closest_marker("files"):
        pytest.skip("it needs its fish in files")


@pytest.fixture(scope="session")
def cluster():
    if not postgres.PROGRAMS:
        pytest.skip("PostgreSQL is not installed")
    with postgres.Cluster() as started:
        yield started


@pytest.fixture(scope="session", autouse=True)
def store(request):
    if request.config.getoption("--postgres"):
        folder = ROOT / "tests/on_postgres"
        os.environ["IFISH_TEST_POSTGRES"] = request.getfixturevalue("cluster").url()
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        runpy.run_path(folder / "sitecustomize.py")


@pytest.fixture(scope="session")
def cache_folder(tmp_path_factory):
    """The workers of one run share it, so that each bundled spec is compiled once."""
    own = tmp_path_factory.getbasetemp()
    return (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch, cache_folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_folder))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def fish():
    from ifish_lang import Fish

    with Fish("f.fish") as opened:
        yield opened


@pytest.fixture(autouse=True)
def usual_plugins():
    """A test may add a plug-in or switch one off, and the next must find them as they were."""
    before = plugins.manager()
    yield
    if plugins.manager.cache_info().currsize == 0 or plugins.manager() is not before:
        forget_plugins()


@pytest.fixture
def servers():
    started = []

    def start():
        started.append(Server())
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def server(servers):
    return servers()


@pytest.fixture
def processes():
    started = []

    def start(*words, **options):
        started.append(spawn(*words, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        for pipe in filter(None, (process.stdout, process.stderr)):
            pipe.close()


@pytest.fixture
def serve(processes):
    """Starts `ifish serve`, or another command that serves, and gives the page's address."""

    def start(*words, **options):
        process = processes(*words or ["serve"], stdout=subprocess.PIPE, **options)
        start.process, address = process, process.stdout.readline().strip()
        assert address, process.stderr.read()
        return address

    return start


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("ifish_lang.engine.schedule.setbacks._FIRST_BACKOFF", 0.01)
