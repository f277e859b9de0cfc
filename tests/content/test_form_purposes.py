"""Which form searches, which field takes the words, and which forms are never sent."""

import pytest

from ifish_lang.content.forms.logins import is_login_page, leads_to_logout, login_form
from ifish_lang.content.forms.searches import form_uses
from ifish_lang.content.response import Response


def page(html, path="/"):
    return Response(
        f"https://a.example{path}", 200, {"content-type": "text/html; charset=utf-8"}, html.encode()
    )


@pytest.mark.parametrize(
    "form",
    [
        "<form action=/x><input name=it>",
        "<form method=post><input name=zip><input type=search name=it>",
        "<form method=post><input name=it><button>Wyszukaj</button>",
        "<form method=post><input name=it placeholder='Търсене'>",
        "<form method=post><label for=a>検索</label><input name=other><input id=a name=it>",
        "<form method=post><input name=it><button><i class='fa fa-search'></i></button>",
        "<form method=post action=/paieška><input name=trap style='display: none'><input name=it>",
        "<form method=post><input name=it><button>Search the register</button>",
        "<form method=post><input name=title><label>Author <input name=it></label><button>Go</button>",
        "<form action=/cart/ role=search><input name=it placeholder='Rechercher'>",
        "<form method=post><input name=email><button name=a>Subscribe</button>"
        "<input name=it id=txtSearch><button name=b>Search</button>",
    ],
)
def test_a_search_and_its_field_are_found(form):
    (use,) = form_uses(page(form), "author")
    assert (use.is_search, use.field.name) == (True, "it")
    assert not use.button or use.button.name != "a"


@pytest.mark.parametrize(
    "form",
    [
        "<form class=search><input name=q><input type=password name=p>",
        "<form method=post><input name=q><input type=email name=e><button>Search</button>",
        "<form method=post><input name=q><button>Save this search</button>",
        "<form method=post action=/search/subscribe><input name=q>",
        "<form action=/x><input name=a><button>Подписаться</button>",
        "<form action=/x><input name=a placeholder='Your e-mail'>",
        "<form method=post><input name=q><textarea name=t></textarea>",
        "<form action=/x><input name=n><button>In den Warenkorb</button>",
        "<form action='javascript:go()'><input name=q>",
    ],
)
def test_a_form_that_would_act_is_never_sent(form):
    (use,) = form_uses(page(form), "query")
    assert use.objection and not use.is_search


def test_a_post_that_says_nothing_is_left_to_the_user():
    (use,) = form_uses(page("<form method=post action=/research><input name=a>"))
    assert (use.is_search, use.objection) == (False, None)


def test_a_login_is_told_from_a_sign_up_and_its_user_from_a_trap():
    sign_up = "<form><input name=n><input type=password name=a><input type=password name=b></form>"
    form = (
        "<form><input name=tenant><input name=who><input name=x hidden><input type=PASSWORD name=pw></form>"
    )
    assert login_form(page(sign_up + form))[1:] == ("who", "pw")
    assert login_form(page(sign_up)) is None


def test_a_login_at_the_side_makes_no_login_page():
    form = "<form><input name=u><input type=password name=p></form>"
    assert is_login_page(page(f"<title>Bitte anmelden</title><p>{'Willkommen. ' * 30}{form}"))
    assert is_login_page(page(form))
    assert not is_login_page(page(f"{form}<ul><li>Kettle<li>Pot</ul>"))


def test_a_link_that_logs_out_is_known_by_its_address():
    paths = ["/accounts/logout/", "/users/sign_out", "/wp-login.php?action=logout", "/abmelden.html"]
    assert all(leads_to_logout(f"https://a.example{path}") for path in paths)
    assert not leads_to_logout("https://a.example/help/how-to-log-out-of-all-devices")
