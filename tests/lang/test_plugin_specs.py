"""The specs and settings that plug-ins provide, and the forms that packs use."""

import sys
from pathlib import Path

import pytest
from support import data, forget_plugins, ifish, write

from ifish_lang import Fish
from ifish_lang.core import plugins
from ifish_lang.store.db.format_3_specs import names_moved_module, with_current_modules

HOOKS = """
from pathlib import Path
from ifish_lang.plugin import hookimpl

@hookimpl
def spec_folders():
    return [Path(__file__).with_name("specs")]

@hookimpl
def filters():
    return {"sing": "choir.songs:sing"}

@hookimpl
def settings():
    return {"voice": []}
"""
SHOUT = """
(import ifish-lang.plugin.rules [setting])
(defrule shout [name name] :revision 1 (emit loud ((or (setting "voice") str.upper) name)))
"""


@pytest.fixture
def specs(monkeypatch):
    """Installs the plug-in `choir`, and gives its folder of specs."""
    site = Path("site").resolve()
    for name, text in {
        "choir/__init__.py": HOOKS,
        "choir/songs.py": "def sing(text): return text.upper()",
        "choir/specs/shout.hy": SHOUT,
        "choir-1.dist-info/METADATA": "Name: choir\nVersion: 1\n",
        "choir-1.dist-info/entry_points.txt": "[ifish]\nchoir = choir\n",
    }.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    monkeypatch.syspath_prepend(site)
    forget_plugins()
    yield site / "choir/specs"
    forget_choir()


def forget_choir():
    sys.modules.pop("choir", None)
    sys.modules.pop("choir.songs", None)
    forget_plugins()


@pytest.fixture
def switch_off(monkeypatch):
    def switch(names):
        monkeypatch.setenv(plugins.SWITCH, names)
        forget_plugins()

    yield switch
    forget_plugins()


def test_a_spec_loads_by_name_and_its_rule_follows_the_setting(specs):
    assert "shout" in ifish("list").out
    ifish("run", write("own.yaml", "use: shout"), "--seed=name=ann")
    assert data("loud") == ["ANN"]
    ifish("run", write("voice.hy", "(defsetting voice (fn [text] (.title text)))"), "--fish=own.fish")
    assert data("loud") == ["Ann"]
    with Fish("own.fish") as fish:
        fish.setting("voice", lambda text: text * 2)
        fish.run()
    assert data("loud") == ["annann"]
    misspelt = write("bad.hy", "(defsetting voise (fn [text] text))")
    assert "'voice'" in ifish("check", misspelt, status=2).err


def test_a_third_partys_spec_is_checked_like_the_users_own(specs, server):
    service = f"services: {{s: {{input: name, request: '{server.url}/?k={{{{ secrets.key }}}}', output: {{type: n, json: n}}}}}}"
    (specs / "keyed.yaml").write_text(service)
    (specs / "slip.yaml").write_text(service.replace("output", "outptu"))
    assert "outptu" in ifish("check", "slip", status=2).err
    assert "IFISH_SECRET_KEY" in ifish("run", "keyed", "--seed=name=ann", status=None).err


def test_two_specs_of_one_name_are_an_error(specs):
    (specs / "web.yaml").write_text("description: Another.")
    error = ifish("run", "web", status=1).err
    assert "'choir' has a spec 'web', and so has ifish itself" in error


@pytest.mark.parametrize("spec", ["shout", "own.yaml"])
def test_a_fish_loses_nothing_while_its_plugin_is_off(specs, switch_off, spec):
    write("own.yaml", "use: shout")
    ifish("run", spec, "--seed=name=ann")
    switch_off("choir")
    error = ifish("run", "--seed=name=bob", status=2).err
    assert "'shout'" in error and "switches off choir" in error
    assert data("loud") == ["ANN"]
    switch_off("")
    ifish("run", "--seed=name=cy")
    assert sorted(data("loud")) == ["ANN", "CY"]
    switch_off("choir")
    ifish("unload", spec)
    ifish("run", "--seed=name=dee")
    assert sorted(data("loud")) == ["ANN", "CY"]


@pytest.mark.parametrize(
    "spec",
    [
        "rules: {r: {input: name, output: {type: song, value: '{{ input | sing }}'}}}",
        "rules: {r: {input: name, output: {type: song, value: '{{ [input] | map(\"sing\") | first }}'}}}",
        "types: {song: {normalize: '{{ input | sing }}'}}\n"
        "rules: {r: {input: name, output: {type: song, value: '{{ input }}'}}}",
    ],
    ids=["rule", "map", "type"],
)
def test_findings_follow_an_edited_filter_and_outlast_a_removed_one(specs, spec):
    ifish("run", write("own.yaml", spec), "--seed=name=ann")
    assert data("song") == ["ANN"]
    (specs.parent / "songs.py").write_text("def sing(text): return str.title(text)")
    forget_choir()
    ifish("run")
    assert data("song") == ["Ann"]
    Path("site/choir-1.dist-info/entry_points.txt").unlink()
    forget_choir()
    assert "ifish list --plugins" in ifish("run", status=2).err
    assert data("song") == ["Ann"]


def test_a_new_release_of_a_filter_asks_no_server_again(specs, server):
    asked = []
    server["/"] = lambda seen: asked.append(seen) or ["ann"]
    output = "{type: song, json: '[]', value: '{{ item | sing }}'}"
    spec = write("own.yaml", f"services: {{s: {{input: name, request: '{server.url}/', output: {output}}}}}")
    ifish("run", spec, "--seed=name=ann")
    before = plugins.provided("filters").version("sing")
    Path("site/choir-1.dist-info/METADATA").write_text("Name: choir\nVersion: 2\n")
    forget_choir()
    assert plugins.provided("filters").version("sing") != before
    ifish("run")
    assert data("song") == ["ANN"]
    assert len(asked) == 1


def test_a_classifier_needs_its_plugin(switch_off):
    switch_off("learning")
    assert "switches off learning" in ifish("check", "finder", status=2).err
    own = write("own.hy", "(defclassifier (fn [features labels weights] None))")
    assert "no plug-in provides the setting 'classifier'" in ifish("check", own, status=2).err


def test_check_vars_refuses_a_change():
    spec = write(
        "own.hy",
        """
        (defvars :copies 2)
        (check-vars (fn [values] (when (> (get values "copies") 3) "the var copies is 3 at most")))
        (defrule copy [name name] (emit copies (* name (var "copies"))))
        """,
    )
    ifish("run", spec, "--seed=name=a")
    assert "3 at most" in ifish("run", "--var=copies=4", status=2).err
    ifish("run")
    assert data("copies") == ["aa"]


def test_an_observer_of_every_change_runs_before_the_fish_is_idle(server):
    server["/"] = lambda seen: [int(seen.query["n"]) + 1]
    spec = """
        (limits :max-depth none)
        (defservice next :input n :when "{{ input < 6 }}" :rate "20/s" :request "$url/?n={{ input }}" :output {:type n :json "@"})
        (defobserver count :every "change" :watch n
          (set-state "sizes" (+ (state "sizes" []) [(get (counts) "n")]))
          (emit seen {"sizes" (state "sizes")}))
        (seed n 1)
    """
    ifish("run", write("own.hy", spec, url=server.url))
    assert data("seen") == [{"sizes": [1, 2, 3, 4, 5, 6]}]


def test_stored_hy_gets_the_new_names_of_functions():
    old = """
        (import ifish-lang.lang.spec.staging [define]
                ifish-lang.packs.study.reading [complaint-about-counts])
        (defvars :ferrets -1)
        (defn complaint-about [values] (complaint-about-counts values "ferrets"))
        (define "extensions" None {"kind" "vars" "key" "own" "function" complaint-about})
    """
    feeds = "(import ifish-lang.content.feeds [complaint-about])"
    assert (
        "the var ferrets is a whole" in ifish("check", write("a.hy", with_current_modules(old)), status=2).err
    )
    ifish("check", write("b.hy", with_current_modules(feeds)))
    assert names_moved_module(feeds)


@pytest.mark.parametrize("optional", [True, False])
def test_only_an_optional_question_leaves_the_results_complete(optional):
    rule = "rules: {r: {input: name, ask: {text: Keep it, optional: $optional}, output: {type: kept, json: '@'}}}"
    said = ifish("run", write("own.yaml", rule, optional=str(optional).lower()), "--seed=name=ann").err
    assert ("incomplete" in said) != optional
