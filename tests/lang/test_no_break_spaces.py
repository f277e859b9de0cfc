"""A no-break space that has been pasted into a spec."""

import pytest
from support import ifish, write


@pytest.mark.parametrize("line", ["    input:\xa0name", "    input\xa0: name", "    output: {type:\xa0x}"])
def test_a_no_break_space_is_named_where_it_is(line):
    said = ifish("check", write("s.yaml", f"rules:\n  r:\n{line}\n    when: true"), status=2).err
    assert "s.yaml:3:" in said and "no-break space" in said


def test_a_no_break_space_may_stand_in_a_text():
    assert "ok" in ifish("check", write("s.yaml", "description: |\n  Prix:\xa05\n  -\xa0x")).out
