from support import ifish, write

from ifish_lang.lang.compile.parsing import parse
from ifish_lang.lang.spec.model import YAML, Source
from ifish_lang.lang.spec.yaml_reader import read_yaml

SPEC = "rules:\n  copy: {input: a, output: {type: b, value: '{{ input }}'}}\n"


def test_a_spec_that_was_valid_is_validated_again_after_an_edit():
    write("s.yaml", SPEC)
    ifish("check", "s.yaml")
    write("s.yaml", SPEC + "rulez: {}\n")
    for _ in range(2):
        assert "unknown key 'rulez'" in ifish("check", "s.yaml", status=2).err


def test_a_bundled_spec_comes_from_the_cache_as_it_was_read_and_only_for_the_same_text():
    for text in (SPEC, SPEC, SPEC.replace("copy", "other")):
        source = Source("bundled:cached", YAML, text, "cached.yaml")
        assert parse(source) == read_yaml(source)
