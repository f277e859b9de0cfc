"""A fish whose file is protected or cut short is left as it is."""

import os
import subprocess
from pathlib import Path

import pytest
from support import COMMAND, ifish, write


def as_a_user(*words):
    """Root may write anywhere, unless it gives that up."""
    plain = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    return subprocess.run([*plain, *COMMAND, *map(str, words)], text=True, capture_output=True)


@pytest.mark.files
@pytest.mark.parametrize("protected", ["kept", "kept/s.fish"])
def test_a_write_protected_fish_is_read_and_left_as_it_is(protected):
    Path("kept").mkdir()
    fish = "--fish=kept/s.fish"
    ifish("run", write("s.yaml", "seeds: [name: Ann]"), fish)
    Path(protected).chmod(0o555)
    for command in (
        ["show", "name", fish],
        ["why", "Ann", fish],
        ["export", "a.xlsx", fish],
        ["copy", "kept/s.fish", "b.fish"],
    ):
        assert (result := as_a_user(*command)).returncode == 0, result.stderr
    assert "permissions" in as_a_user("run", fish).stderr and os.listdir("kept") == ["s.fish"]
    Path(protected).chmod(0o755)
    assert as_a_user("run", fish).returncode == 0


@pytest.mark.files
def test_a_fish_that_lacks_its_end_is_refused():
    ifish("run", write("s.yaml", "seeds: [name: Ann]"))
    os.truncate("s.fish", os.path.getsize("s.fish") - 100)
    before = Path("s.fish").read_bytes()
    assert "damaged" in ifish("run", status=1).err and Path("s.fish").read_bytes() == before
