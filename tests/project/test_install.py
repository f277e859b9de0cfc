"""The package as users get it: from a wheel, and from a git URL."""

import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from ifish_lang.lang.spec.library import bundled


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", pytest.param("git", marks=pytest.mark.soak)])
def test_the_demo_and_the_bundled_specs_work_outside_the_checkout(origin, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    pip = [sys.executable, "-m", "pip"]
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", source)
        [requirement] = Path().glob("*.whl")
    else:
        for words in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "t"],
        ):
            run("git", *words, cwd=source)
        requirement = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(*pip, "--python", "env/bin/python", "install", "--no-deps", requirement)
    shutil.rmtree(source)
    # This lends it the dependencies, but not the editable install, whose .pth file is not followed.
    [packages] = Path("env/lib").glob("*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    assert str(tmp_path) in run("env/bin/python", "-c", "import ifish_lang.specs as s; print(s.__file__)")
    assert "12 Example Street" in run("env/bin/ifish", "demo")
    for script in ROOT.glob("ifish_lang/**/static/**/*.*"):
        assert (packages / script.relative_to(ROOT)).is_file()
    assert "ok" in run("env/bin/ifish", "check", *bundled())
