"""A rule in code is a service exactly if it can reach the function `fetch`."""

from support import write

import ifish_lang
from ifish_lang import emit, fetch


class Api:
    def get(self, url):
        return fetch(url)


def test_the_word_fetch_makes_no_service(fish):
    fish.load(write("s.hy", '(defrule r [x a] (setv fetch "fetch") (emit b [(.get {"fetch" x} fetch)]))'))
    fish.rule("a", name="p")(lambda chunk: emit("c", {"fetch": chunk.data}))
    fish.run(seeds=[("a", "x")])
    assert [next(fish.show(kind)).depth for kind in "bc"] == [0, 0]
    assert not any(rule["service"] for rule in fish.rules())


def test_any_reference_to_the_function_fetch_makes_a_service(fish):
    get, api = fetch, Api()

    def imports(chunk):
        from ifish_lang import fetch as again

        again(chunk.data)

    bodies = [lambda c: get(c.data), lambda c: ifish_lang.fetch(c.data), lambda c: api.get(c.data), imports]
    for number, body in enumerate(bodies):
        fish.rule("a", name=f"r{number}")(body)
    fish.load(write("s.hy", "(defrule h [x a] (later x)) (defn later [x] (hy.I.ifish-lang.fetch x))"))
    assert [rule["service"] for rule in fish.rules()] == [True] * 5


def test_a_helper_in_other_modules_may_fetch(fish, monkeypatch, tmp_path):
    write("inner.py", "from ifish_lang import fetch\ndef get(url): return fetch(url)")
    write("outer.py", "import inner\ndef get(url): return inner.get(url)")
    monkeypatch.syspath_prepend(tmp_path)
    fish.load(write("s.hy", "(import outer) (defrule r [x a] (outer.get x))"))
    assert fish.rules()[0]["service"]
