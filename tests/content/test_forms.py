"""Forms, against what Chromium sends for generated pages. FORM_PAGES sets how many are tried."""

import os
import queue
import random
import shutil
from html import escape

import pytest
from support import chromium, reply

from ifish_lang.content.forms import form_with, forms_of
from ifish_lang.content.response import Response

PAGES = int(os.environ.get("FORM_PAGES", "25"))
CHARSETS = "utf-8 utf-8 latin1 iso-8859-2 windows-1251 koi8-r shift_jis euc-kr euc-jp gbk big5 utf-16".split()
NAMES = [*"aabbcdef", "", "x y", "ä[]", 'q"\n', "_charset_", "_CHARSET_"]
TEXTS = [
    "",
    "1",
    "on",
    " a  b ",
    "pä&ß=+%",
    "a\nb\r\nc\rd",
    "\nя日本😀",
    "~*'\"\t",
    "שלום",
    "</form><input name=z>",
]
VALUES = {
    "number": ["1", "-1.50", "1e3", "1.", ".5", "+1", " 1", "1,5", "1e999"],
    "range": ["7", "2.5", "-3", "1000", "x", "1e1", "3.0"],
    "date": ["2024-02-29", "2023-02-29", "2024-2-1", "0000-01-01", "12024-01-01"],
    "month": ["2024-12", "2024-13"],
    "week": ["2020-W53", "2021-W53", "2021-w01"],
    "time": ["09:30", "24:00", "09:30:00", "09:30:10.250", "9:30"],
    "datetime-local": ["2024-01-02 03:04", "2024-01-02T03:04:00", "2024-01-02T03:04:10.500", "2024-01-02"],
    "color": ["#AABBCC", "#abc", "#12345", "none", " #aabbcc80"],
    "email": [" a@b.example ", "a@b.example , c@d.example\n"],
    "url": [" http://a.example/\nb "],
}
TYPES = [*VALUES, *"text search tel PASSWORD hidden hidden file reset button odd".split()]
TYPES += ["checkbox", "radio", "radio", "submit", "image"] * 2
ACTIONS = ["", " ", "to", "/to/ä?old=ä日#part", "?old=1", "#part", " ../to \n"]
METHODS = ["post", "post", "POST", "get", "put", ""]
ENCTYPES = ["multipart/form-data", "MULTIPART/form-data", "text/plain", "application/json", ""]
LAYOUTS = [
    "{form}{0}{1}</form>{2}",
    "{form}{0}{1}{2}",
    "<table>{form}<tr><td>{0}</td></tr><tr><td>{1}</td></tr></form></table>{2}",
    "<table><tr>{form}<td>{0}</td>{1}</form><td>{2}</table>",
    "<div>{form}{0}</div>{1}</form>{2}",
    "{form}<div>{0}</form>{1}</div>{2}",
    "{form}{0}<form action=/inner>{1}</form>{2}</form>",
    "<table>{form}<tr><td>{0}<!-- </form> --><script>'</form>'</script></table>{1}</FORM >{2}",
]
# It fills in as a user does, and gives false if Enter would do nothing.
SUBMIT = """([number, pressed, typed]) => {
  const form = document.forms[number];
  const own = [...document.querySelectorAll('input, button, textarea')].filter(node => node.form === form);
  for (const node of own) if (node.name === 'typed') node.value = typed;
  const button = own.filter(node => ['submit', 'image'].includes(node.type))[pressed];
  form.noValidate = true;
  form.target = 'reply';
  button ? button.click() : form.requestSubmit();
}"""


class Pages(random.Random):
    def some(self, chance, **choices):
        return "".join(
            f' {name.replace("_", "-")}="{escape(self.choice(values)).replace(chr(13), "&#13;")}"'
            for name, values in choices.items()
            if self.random() < chance
        )

    def option(self):
        attributes = self.some(0.5, value=TEXTS) + self.some(0.3, selected=[""], disabled=[""])
        option = f"<option{attributes}>{escape(self.choice(TEXTS))}</option>"
        return self.choice([option, option, f"<optgroup{self.some(0.5, disabled=[''])}>{option}</optgroup>"])

    def control(self):
        common = self.some(0.95, name=NAMES) + self.some(0.1, disabled=[""], form=["f0", "f1", "p", ""])
        common += self.some(0.2, dirname=["way", ""], dir=["rtl", "RTL", "auto", "x"], multiple=[""])
        sending = self.some(0.3, formaction=ACTIONS, formmethod=METHODS, formenctype=ENCTYPES)
        match self.randrange(12):
            case 0 | 1:
                options = "".join(self.option() for _ in range(self.randrange(4)))
                return f"<select{common}{self.some(0.3, size=['0', '1', '3', 'x'])}>{options}</select>"
            case 2:
                return f"<textarea{common}>{self.choice(TEXTS)}</textarea>"
            case 3:
                kind = self.some(0.5, type=["submit", "button", "reset", "odd"], value=TEXTS)
                return f"<button{common}{sending}{kind}>Go</button>"
            case 4:
                legends = "".join(f"<legend>{self.control()}</legend>" for _ in range(self.randrange(3)))
                attributes = self.some(0.6, disabled=[""], dir=["rtl", "ltr"])
                return f"<fieldset{attributes}>{legends}{self.control()}</fieldset>"
            case 5:
                tag = self.choice(["template", "datalist", "span", "noscript"])
                return f"<{tag}>{self.control()}</{tag}>"
        kind = self.choice(TYPES)
        own = self.some(0.8, value=VALUES.get(kind, TEXTS), checked=[""])
        own += self.some(0.4, min=["1", "-5", "0.5"], max=["10", "0", "x"], step=["2", "0.3", "any", "0"])
        return f"<input type={kind}{common}{sending}{own}>"

    def form(self, number):
        attributes = self.some(0.8, action=ACTIONS, method=METHODS) + self.some(0.6, enctype=ENCTYPES)
        attributes += self.some(0.3, accept_charset=[*CHARSETS, "odd", "odd latin1", "koi8-r,utf-8"])
        groups = ["".join(self.control() for _ in range(self.randrange(6))) for _ in range(3)]
        groups[0] += self.choice(["", "<input type=password name=typed>"])
        return self.choice(LAYOUTS).format(*groups, form=f"<form id=f{number}{attributes}>")

    def page(self):
        """Gives its content type and its bytes."""
        charset = self.choice(CHARSETS)
        head = self.choice(["", "", "<base href=/base/here?b=1>"])
        body = f"{head}<p id=p></p><iframe name=reply></iframe>{self.form(0)}{self.form(1)}"
        if charset == "utf-16":
            return "text/html", body.encode(charset)
        declared = self.choice([f"; charset={charset}", f"; charset={charset}", "meta", ""])
        if declared == "meta":
            return "text/html", f"<meta charset={charset}>{body}".encode("ascii", "xmlcharrefreplace")
        return f"text/html{declared}", body.encode(charset if declared else "ascii", "xmlcharrefreplace")


def comparable(method, url, content_type, body):
    kind, _, boundary = (content_type or "").partition("; boundary=")
    return method, url, kind, (body or b"").replace(boundary.encode() or b"BOUNDARY", b"BOUNDARY")


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_form_sends_what_chromium_sends(server):
    sent = queue.Queue()
    pages = []

    def answer(seen):
        if seen.headers["sec-fetch-dest"] == "document":
            return reply(pages[-1][1], type=pages[-1][0])
        if seen.headers["sec-fetch-dest"] == "iframe":
            sent.put(seen)
        return reply(status=204)

    server["/*"] = answer
    differences = []
    compared = 0
    with chromium() as browser:
        tab = browser.new_context(java_script_enabled=False).new_page()
        for seed in range(PAGES):
            source = Pages(seed)
            pages.append(source.page())
            url = f"{server.url}/in/page?seed={seed}"
            tab.goto(url)
            forms = forms_of(Response(url, 200, {"content-type": pages[-1][0]}, pages[-1][1]))
            assert len(forms) == tab.evaluate("document.forms.length"), seed
            for number, form in enumerate(forms):
                enabled = [button for button in form.buttons if not button.is_disabled]
                button = source.choice(enabled) if enabled else None
                if form.buttons and not enabled:
                    continue
                typed = source.choice([text for text in TEXTS if "\n" not in text])
                values = [typed for control in form.controls if control.name == "typed"]
                ours = form.submit({"typed": values} if values else {}, button)
                tab.evaluate(SUBMIT, [number, form.buttons.index(button) if button else 0, typed])
                seen = sent.get(timeout=20)
                expected = comparable(
                    seen.method, server.url + seen.target, seen.headers.get("content-type"), seen.body
                )
                compared += 1
                if (got := comparable(ours.method, ours.url, ours.content_type, ours.body)) != expected:
                    differences.append((seed, number, got, expected))
    assert differences == []
    assert compared >= PAGES


def form(markup):
    return form_with(Response("http://a.example/", 200, {"content-type": "text/html"}, markup.encode()), [])


@pytest.mark.parametrize(
    ("markup", "values", "query"),
    [
        ("<input type=hidden name=a value=0><input type=checkbox name=a value=1>", ["1"], "a=0&a=1"),
        ("<input type=checkbox name=a checked><input name=b>", [], "b="),
        ("<input type=radio name=a checked><input name=b><input type=radio name=a value=2>", ["2"], "b=&a=2"),
        ("<input name=a><input name=b><input name=a>", ["1", "2"], "a=1&b=&a=2"),
        ("<select name=a multiple><option selected>0<option>1<option>2</select>", ["1", "2"], "a=1&a=2"),
        ("<button name=b>Back</button><button name=a value=1></button><button name=a value=2>", ["2"], "a=2"),
        ("<input name=a disabled><button name=b disabled>", ["1"], "a=1"),
        ("<input name=a value=old>", [], "a="),
    ],
)
def test_a_value_goes_to_the_control_that_a_user_would_take(markup, values, query):
    assert form(f"<form>{markup}").submit({"a": values}).url == f"http://a.example/?{query}"


@pytest.mark.parametrize(
    "attribute", ["action=javascript:go()", "action=mailto:a@a.example", "method=dialog"]
)
def test_a_form_that_goes_to_no_web_address_is_refused(attribute):
    with pytest.raises(ValueError, match="not sent to a web address"):
        form(f"<form {attribute}>").submit()


def test_an_unknown_field_is_refused():
    with pytest.raises(ValueError, match="no field b"):
        form("<form><input name=a>").submit({"b": ["1"]})
