from support import ifish, write

SPEC = "rules:\n  copy: {input: a, output: {type: b, value: '{{ input }}'}}\n"


def test_a_spec_that_was_valid_is_validated_again_after_an_edit():
    write("s.yaml", SPEC)
    ifish("check", "s.yaml")
    write("s.yaml", SPEC + "rulez: {}\n")
    for _ in range(2):
        assert "unknown key 'rulez'" in ifish("check", "s.yaml", status=2).err
