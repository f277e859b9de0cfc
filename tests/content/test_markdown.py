"""A page's main content as Markdown. Each result is read back by a CommonMark parser."""

import html

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from ifish_lang.content.markdown.pages import html_as_markdown, text_as_markdown
from ifish_lang.content.response import Response

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SENTENCE = "This sentence has enough words in it to be taken for the running text of a page about {}."


def markdown(page):
    return html_as_markdown(
        Response("https://a.test/v2/p", 200, {"content-type": "text/html"}, page.encode())
    )


def read_back(text):
    return LexborHTMLParser(PARSER.render(text)).body


def prose(*topics):
    return "".join(f"<p>{SENTENCE.format(topic)}</p>" for topic in topics)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('<h2>C#<a class=headerlink href="#c">¶</a></h2><h3><a href="#d">D</a></h3>', "## C\\#\n\n### D"),
        ("<p>a <b>b </b><i>c</i> <code>d`</code> snake_case</p>", "a **b** *c* `` d` `` snake_case"),
        ("2<sup>31</sup> <del>5</del><br>- 4<br><br>1. x", "2<sup>31</sup> <del>5</del>  \n\\- 4\n\n1\\. x"),
        ('Go!<a href="../a (1)#b">on</a>', "Go\\![on](https://a.test/a%20\\(1\\)#b)"),
        ('<a href="javascript:x()">no</a> <img src=i.png alt=I>', "no ![I](https://a.test/v2/i.png)"),
        ("<ol start=9><li>a<ul><li>b</ul><li>c<pre>d\n e</pre></ol>", "9. a\n   - b\n\n10. c\n\n    ```\n    d\n     e\n    ```"),
        ("<ol><li>a</ol><ol><li>b</ol>", "1. a\n\n1) b"),
        ("<blockquote><p>a<p>b</blockquote><dl><dt>c<dd>d</dl>", "> a\n>\n> b\n\n**c**\n\nd"),
        ('<div class="highlight-sh"><pre>\n```\n\n\t<b>a</b> &lt;b></pre></div>', "````sh\n```\n\n\ta <b>\n````"),
        ("<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\nb</pre></table>", "```\na\nb\n```"),
        ("<pre><div>a</div><div> b</div></pre>", "```\na\n b\n```"),
        ("<p>a<span hidden>b</span><script>c</script><div role=tabpanel hidden>d</div>", "a\n\nd"),
        (
            "<table><caption>T</caption><tr><th>a<th colspan=2>b<tr><td rowspan=2>c|d<td><p>e<p>f<td>g<tr><td><pre>h\n i</pre></table>",
            "T\n\n| a | b |  |\n| --- | --- | --- |\n| c\\|d | e<br>f | g |\n| c\\|d | `h`<br>` i` |  |",
        ),
        ("<table><tr><td>a<td>b</table>", "|  |  |\n| --- | --- |\n| a | b |"),
        ("<table><tr><td><h1>a</h1><td>b</table>", "# a\n\nb"),
    ],
)  # fmt: skip
def test_structure_is_kept(page, expected):
    assert markdown(f"<main>{page}</main>") == expected


SIGNS = st.lists(
    st.sampled_from([*"\\`*_[]()<>&#!|~-+=:.;1aé \n", "amp;", "<b>", "---", "```"]), max_size=6
).map("".join)
INLINE = ["{}", "<b>{}</b>", "<i>{}</i>", "<code>{}</code>", "<a href=x>{}</a>", "<sup>{}</sup>", "{}<br>"]
PLACES = ["<p>{}", "<h2>{}</h2>", "<ul><li>{}</ul>", "<blockquote>{}", "<table><tr><th>h<tr><td>{}</table>"]


@given(st.lists(st.tuples(st.sampled_from(INLINE), SIGNS), max_size=5), st.sampled_from(PLACES))
@example([("<code>{}</code>", "a"), ("<b>{}</b>", ""), ("<code>{}</code>", "b")], "<p>{}")
@example([("<code>{}</code>", "a]:"), ("<a href=x>{}</a>", "b")], "<p>{}")
@example([("<a href=x><code>{}</code></a>", "a]:b")], "<p>{}")
def test_text_stays_text(pieces, place):
    page = "<main>" + place.format("".join(form.format(html.escape(text)) for form, text in pieces))
    shown = read_back(markdown(page))
    assert "".join(shown.text().split()) == "".join(LexborHTMLParser(page).body.text().split())
    assert not shown.css("img, hr, pre, s, b, ol, h1")


@given(st.lists(SIGNS, max_size=4).map("\n".join))
def test_plain_text_stays_text(text):
    assert "".join(read_back(text_as_markdown(text)).text().split()) == "".join(text.split())


def test_plain_text_keeps_its_lines_and_columns():
    assert text_as_markdown("# a\r\nb\r\n\r\nx    1\nyy   2\n") == "\\# a  \nb\n\n```\nx    1\nyy   2\n```"


@pytest.mark.parametrize(
    "frame",
    [
        '<meta name=generator content="DocBook XSL"><div class=navheader><table><tr><th>Up</table></div>{}<div class=navfooter>Next</div>',
        '<div class=related role=navigation>Up</div><div class=body role=main>{}</div><div class=footer>Next</div>',
        '<meta name=generator content="mkdocs-1.6"><meta property="og:type"><main><div class=md-sidebar><nav>Up</nav></div><article>{}</article></main>',
        '<header>Up</header><div class=sidebar><a href=x>Next</a></div><div class=menu-open>{}</div><footer>Next</footer>',
    ],
)  # fmt: skip
def test_a_page_of_a_manual_is_kept_whole_without_its_navigation(frame):
    content = (
        f"<h1>Syntax</h1><ul><li><a href=a>Contents</a></ul><section id=comments><h2>Comments</h2><p>A.</section>{prose(1, 2)}"
        "<div class=table id=COMMENT-TABLE>B</div>"
        "<section id=navigation><header><h2>Navigation</h2></header><p>Short.</section><pre><span class=comment># c</span></pre>"
    )
    shown = read_back(markdown(frame.format(content)))
    assert shown.text().split() == LexborHTMLParser(content).body.text(separator=" ").split()


def test_a_manual_with_the_metadata_of_an_article_is_known_by_its_permalinks():
    sections = "".join(
        f"<div id={name}><h2>{name}<a href=#{name}>#</a></h2></div>" for name in ("tags", "login")
    )
    page = f'<meta property="og:type"><main><div>{prose(1, 2, 3)}<pre>a</pre></div>{sections}</main>'
    assert markdown(page).endswith("```\n\n## tags\n\n## login")


@pytest.mark.parametrize("head", ["", '<meta property="og:title" content=API>'])
@pytest.mark.parametrize(
    "frame", ["<nav>{}</nav><main>{}</main>", "<div class=a>{}</div><div class=b>{}</div>"]
)
@pytest.mark.parametrize(
    "rest",
    [
        "<h2>Parameters</h2><div><h3>date</h3><p>The day.</div>",
        "<section id=login><h2>Login</h2><p>Use a key.</section>",
        "<aside class='admonition warning'>Back up first.</aside><pre>rm x</pre>",
    ],
)
def test_a_manual_of_no_known_generator_keeps_its_short_parts(head, frame, rest):
    content = f"<h1>API</h1><section>{prose(1, 2, 3, 4)}</section>{rest}"
    shown = read_back(markdown(head + frame.format("<ul><li><a href=/>Home</a></ul>", content)))
    assert shown.text().split() == LexborHTMLParser(content).body.text(separator=" ").split()


def test_an_article_is_cut_out_of_its_clutter():
    page = f"""<title>Ants march - News</title><meta property="og:type" content=article>
        <div><h1>News</h1><a href=/>Home</a></div><div class="layout has-sidebar">
        <div><h1>Ants march</h1><p class=standfirst>They have set out, and nobody knows where they go</p><div class=byline>By Ann</div></div>
        <div class=text>{prose(1, 2)}<div class=share-buttons>Tell a friend</div><h2>Why</h2>{prose(3)}
          <figure><img src=//example.org/a.jpg alt=Ants><figcaption>Photo: Bob</figcaption></figure>
          <img src=count.gif width=1><a href=/shop><img src=banner.png></a>
          <table><tr><th>Day<th>Ants<tr><td class=date>Monday<td>7</table>
          <h2>More</h2><ul><li><a href=/b>Bees fly</a></ul></div>
        <div id=comments>{prose(*"abcdef")}</div><aside>{prose("x")}</aside></div>"""
    first, second, third = map(SENTENCE.format, (1, 2, 3))
    picture = "![Ants](https://example.org/a.jpg)"
    table = "| Day | Ants |\n| --- | --- |\n| Monday | 7 |"
    assert markdown(page).split("\n\n") == [
        "# Ants march",
        "They have set out, and nobody knows where they go",
        first,
        second,
        "## Why",
        third,
        picture,
        table,
    ]


@pytest.mark.parametrize(
    "aside",
    [
        "<div><h2>More</h2>" + f"<div><h3><a href=/b>Bees</a></h3>{prose('x')}</div>" * 2 + "</div>",
        f"<div><h2>More</h2><article>{prose('x')}<a href=/b>Read on</a></article></div>",
        "<table><tr><th><a href=/i>Insects</a><tr><td><a href=/b>Bees</a><tr><td><a href=/w>Wasps</a></table>",
        "<p><b>Read more:</b></p><ul><li><a href=/b>Bees fly</a></ul>",
        "<issue-box><h2>May</h2><p><a href=/may>Buy the issue of this month</a></p></issue-box>",
    ],
)
def test_what_only_leads_to_other_pages_is_no_part_of_an_article(aside):
    page = f'<meta property="og:type"><main>{prose(*range(6))}{aside}</main>'
    assert markdown(page).split("\n\n") == [SENTENCE.format(number) for number in range(6)]


@pytest.mark.parametrize(
    "entry", ["<article>{}<a href=/b>Link</a></article>", "<div><h2><a href=/b>Link</a></h2>{}</div>"]
)
def test_entries_that_have_most_of_the_text_are_all_kept(entry):
    entries = "".join(entry.format(prose(number)) for number in range(1, 15))
    text = markdown(f'<meta property="og:type"><main>{prose(0)}{entries}</main>')
    assert all(SENTENCE.format(number) in text for number in range(15))


def test_the_words_that_announce_a_last_picture_stay():
    page = f'<meta property="og:type"><main>{prose(1, 2, 3)}<h2>Map</h2><p>Here:</p><img src=a.png></main>'
    assert "## Map\n\nHere:\n\n![]" in markdown(page)


def test_a_name_that_all_the_text_has_is_no_sign_of_clutter():
    page = "".join(f"<div class=widget>{prose(number)}</div>" for number in range(4))
    assert markdown(page).split("\n\n") == [SENTENCE.format(number) for number in range(4)]


@pytest.mark.parametrize(
    "opening", ["<div>", "<ul><li>", "<blockquote>", "<table><tr><td>a<td>", "<font><p>"]
)
def test_a_page_that_is_nested_very_deep_keeps_its_words(opening):
    text = markdown("<main>" + "".join(f"{opening}w{number}" for number in range(600)))
    words = read_back(text).text(separator=" ").split()
    assert [word for word in words if word != "a"] == [f"w{number}" for number in range(600)]
    assert len(text) < 50_000
