"""A plug-in adds export formats, readers of seed files and template filters."""

import io
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import data, failures, forget_plugins, ifish, write

from ifish_lang import Fish
from ifish_lang.core import plugins
from ifish_lang.plugin import ExportFormat, hookimpl
from ifish_lang.plugin.formats import Listed, SeedReader


def provide(hook, **values):
    forget_plugins()
    plugins.manager().register(SimpleNamespace(**{hook: hookimpl(lambda: values)}), "third")


def spec(template):
    return write("s.yaml", f'rules: {{r: {{input: a, output: {{type: b, value: "{{{{ {template} }}}}"}}}}}}')


def write_lines(rows, stream):
    stream.writelines(f"* {row['value']}\n".encode() for row in rows)


def test_a_format_of_two_lines_works_by_every_route():
    provide("export_formats", bullets=ExportFormat(write_lines, ("md",)))
    ifish("run", write("s.yaml", "{}"), "--seed=a=é")
    ifish("export", "one.md", "--type=a")
    ifish("sql", "from a", "-o", "two.md")
    with Fish("s.fish") as fish:
        fish.export("bullets", stream := io.BytesIO(), "a")
        fish.export("csv", table := io.BytesIO())
    assert Path("one.md").read_bytes() == Path("two.md").read_bytes() == stream.getvalue() == "* é\n".encode()
    assert ifish("show", "a", "--format=bullets").out == "* é\n"
    assert table.getvalue().decode() == "value\né\n"


def test_a_reader_takes_its_own_files_and_leaves_the_others():
    class Bullets(SeedReader):
        def read_text(self, text, wanted):
            if not text.opening.startswith("* "):
                return None
            return Listed([], [(line[2:].strip(), None) for line in text.lines()])

    provide("seed_readers", bullets=Bullets())
    files = [write("a.md", "* x\n* y\n"), write("b.txt", "z\n")]
    ifish("run", write("s.yaml", "{}"), *(f"--seeds=a={file}" for file in files))
    assert sorted(data("a")) == ["x", "y", "z"]


def test_what_needs_a_plugin_that_is_off_is_refused(monkeypatch):
    ifish("run", write("s.yaml", "types: {paper: {key: [doi, pmid]}}"), "--seed=a=x")
    monkeypatch.setenv("IFISH_PLUGINS_OFF", "review")
    forget_plugins()
    file = write("a.ris", "TY  - JOUR\nTI  - Tides\nER  - \n")
    assert "switches off review" in ifish("run", f"--seeds=paper={file}", status=2).err
    for export in ("b.ris", "b.csl.json"):
        assert "switches off review" in ifish("export", export, status=2).err
    assert "switches off review" in ifish("check", spec("input | shout"), status=2).err


def test_a_filter_works_in_every_template_and_null_passes_by_it():
    provide("filters", shout=lambda text, end="!": text.upper() + end, caps="string:capwords")
    template = (
        "[input | shout(end='?'), input.x | shout | default(0), [input] | map('caps') | first] | join(' ')"
    )
    assert "ok" in ifish("check", spec(template)).out
    ifish("run", "s.yaml", "--seed=a=hi")
    assert data("b") == ["HI? 0 Hi"]
    assert data("a", "--where", "item | shout == 'HI!'") == ["hi"]
    assert "'shout'" in ifish("check", spec("input | shuot"), status=2).err


@pytest.mark.parametrize(
    ("function", "said"),
    [(lambda text: object(), "not a JSON value"), (lambda text: 1 / 0, "division by zero")],
)
def test_a_filter_that_fails_or_gives_an_object_fails_only_its_rule(function, said):
    provide("filters", odd=function)
    ifish("run", spec("input | odd"), "--seed=a=hi", status=None)
    assert said in failures()[0]["error"]


def test_a_filter_cannot_change_what_it_is_given():
    provide("filters", popped=lambda items: items.pop())
    write(
        "s.yaml",
        'vars: {v: [1, 2]}\nrules: {r: {input: a, output: {type: b, value: "{{ vars.v | popped }}"}}}',
    )
    ifish("run", "s.yaml", "--seed=a=x", "--seed=a=y")
    assert data("b") == [2]


@pytest.mark.parametrize(
    ("hook", "values"),
    [("filters", {"lower": str.lower}), ("export_formats", {"csv": ExportFormat(write_lines)})],
)
def test_a_built_in_name_is_refused(hook, values):
    provide(hook, **values)
    ifish("run", write("t.yaml", "{}"), "--seed=a=x", status=None)
    result = ifish("show", "a", "--where", "item | lower == 'x'", "--format=csv", status=None)
    assert result.status and "plug-in 'third'" in result.err and "built in" in result.err
