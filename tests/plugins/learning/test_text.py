"""The text pipeline that the learning packs share."""

import pytest
from support import data, ifish

from ifish_lang.learn.text import Style, terms_in, url_text, words_in

GERMAN = "<p>Die Häuser und die Gärten sind schön, aber das Haus ist nicht mit dem Garten zu haben"
WITH_MENU = "<html lang=en><nav>basket basket basket</nav><p class=ad>sale sale<p>Otters and the otter"


def test_words_are_unicode_and_unspaced_scripts_give_pairs():
    assert words_in("Ｆull-width CAFÉ cafe\u0301, हिन्दी 42 x86") == [
        "full",
        "width",
        "café",
        "café",
        "हिन्दी",
        "x86",
    ]
    assert words_in("東京大学") == ["東京", "京大", "大学"]
    assert words_in("It's 3D, A4 or x_y") == words_in("It's 3D, A4 or x_y \u0301")


@pytest.mark.parametrize(
    ("language", "text", "terms"),
    [
        ("en", "the running dogs", ["run", "dog"]),
        ("de", "die Häuser", ["haus"]),
        ("ru", "и книгами", ["книг"]),
        ("xx", "the dogs", ["the", "dogs"]),
    ],
)
def test_terms_follow_the_language(language, text, terms):
    assert terms_in(text, language, Style()) == terms


def test_a_url_spells_words():
    assert url_text("http://h/birdsOfPrey/Barn_owl%C3%A9.html?a=b") == "birds Of Prey Barn owlé a b"


@pytest.mark.parametrize(
    ("page", "setting", "language", "words"),
    [
        (GERMAN, "stem=true", "de", ["häuser", "gärten", "schön"]),
        (GERMAN, "stem=false", "de", ["häuser", "gärten", "schön", "haus", "garten"]),
        ("<p>die Häuser", "language=English", "en", ["die", "häuser"]),
        (WITH_MENU, "boilerplate=auto", "en", ["sale", "otters"]),
        (WITH_MENU, "boilerplate=.ad", "en", ["basket", "otters"]),
        (WITH_MENU, "stop-words=auto,sale", "en", ["otters"]),
        (WITH_MENU, "stop-words=none", "en", ["sale", "otters", "and", "the"]),
    ],
)
def test_vars_change_each_step(server, page, setting, language, words):
    server["/"] = page
    ifish("run", "study", "--seed", f"url={server.url}", "--var", setting)
    [profile] = data("profile")
    assert (profile["language"], profile["words"]) == (language, words)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (["language=gibberish"], "a code such as de"),
        (["boilerplate=>>"], "CSS selector"),
        (["random-seed=x"], "random-seed"),
        (["semantic=true", "model=./absent"], "tokenizer.json"),
    ],
)
def test_a_wrong_var_is_refused(settings, said):
    assert said in ifish("run", "study", *(f"--var={setting}" for setting in settings), status=2).err
