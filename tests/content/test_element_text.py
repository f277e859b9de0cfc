"""The text of an element, and what `number` reads in it."""

import pickle

import pytest

from ifish_lang.content.numbers import read_number
from ifish_lang.core.values import plain
from ifish_lang.lang.templates.filters import FUNCTIONS
from ifish_lang.lang.templates.selectors import css_selector, value_of


def text_of(html, selector="#it"):
    return value_of(css_selector(selector, {})(f"<div id=it>{html}</div>")[0])


def number_in(text, locale=None):
    try:
        return read_number(text, locale)
    except ValueError:
        return None


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<span style="display:none">0004</span>12', "12"),
        ('<span style="color:red; DISPLAY : None !important"><b>4</b></span>12', "12"),
        ('<i hidden>4</i>1<i style="visibility:hidden">4</i>2', "12"),
        ('<i style="display:none;display:inline">4</i>12', "412"),
        ("<table><tr><td>1<td>23</table>", "1 23"),
        ("$24<sup>95</sup>", "$24⁹⁵"),
        ("5 m<sup>2</sup>, 19<sup>th</sup>", "5 m2, 19th"),
        ("<del>20</del><ins>15</ins>", "20 15"),
        ("<b>1</b><!-- -->2<i>3</i>", "123"),
    ],
)
def test_an_element_gives_what_a_reader_sees(html, text):
    assert text_of(html) == text


def test_a_hidden_element_that_is_named_gives_its_text():
    assert text_of('<p style="display:none">a <b>4</b><i hidden>5</i></p>', "p") == "a 4"


@pytest.mark.parametrize(
    ("html", "number"),
    [
        ("$24<sup>95</sup>", 24.95),
        ("<span>31</span><sup>50</sup> €", 31.5),
        ("<sup>$</sup><b>1,299</b>\n <sup>05</sup>", 1299.05),
        ("1.299<sup>00 €</sup>", 1299),
        ("24<sup>€95</sup>", 24.95),
        ("24,<sup>95</sup>", 24.95),
        ("$24<sup>.95</sup>", 24.95),
        ('$24<span class="price__cents">95</span>', 24.95),
        ('$24<span style="vertical-align: super">95</span>', 24.95),
        ("$24<small>95</small>", 24.95),
        (
            '$<span>24<span class="a-price-decimal">.</span></span><span class="a-price-fraction">95</span>',
            24.95,
        ),
        ("$24<span>95</span>", None),
        ("24<sup>95</sup>", None),
        ("10<sup>3</sup>", None),
        ("10<sup>-3</sup>", None),
        ("1,79<sup>9</sup> €", None),
        ("24<sup>95</sup>Kč", 24.95),
        ("$24<sup>10,11</sup>", None),
        ("$24<sup>12</sup> million", None),
        ("$24<sup>1</sup>", 24),
        ("$24.50<sup>12</sup>", 24.5),
        ('$24<sup><a href="#n">12</a></sup>', 24),
        ('$24<a href="#n"><sup>12</sup></a>', 24),
        ("8 336<sup>[12]</sup>", 8336),
        ("120 m<sup>2</sup>", 120),
        ("12 €/m<sup>2</sup>", 12),
        ("<del>$20.00</del> <ins>$15.00</ins>", 15),
        ("<del>200</del> <ins>150</ins> €", 150),
        ("$15 <s>$20</s>", 15),
        ("<s>$20<sup>99</sup></s> $15<sup>49</sup> <b>-25%</b>", 15.49),
        ('<span style="text-decoration: line-through">20 €</span>15 €', 15),
        ('<span class="text-sm line-through">20 €</span>15 €', 15),
        ("<del>$20</del> Original price was: $20. <ins>$15</ins> Current price is: $15.", 15),
        ("Was <s>$20</s>", 20),
        ("<s>$20</s> Sold out", None),
        ("<s>$20</s> -25%", None),
        ("<s>$20</s> Save $5", None),
    ],
)
def test_number_reads_the_markup_of_a_price(html, number):
    assert number_in(text_of(html)) == number
    assert number_in(FUNCTIONS["striptags"](html)) == number


def test_a_struck_price_that_is_named_is_read():
    assert number_in(text_of("<del><b>$20</b></del> $15", "del")) == 20


def test_the_current_price_outlasts_tidying_and_is_stored_as_plain_text():
    text = text_of("<del>200</del> <ins>150</ins> net")
    assert number_in(FUNCTIONS["trim"](FUNCTIONS["replace"](text, "net", ""))) == 150
    assert number_in(pickle.loads(pickle.dumps(text))) == 150
    assert type(plain(text)) is str


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("$1.2B", 1_200_000_000),
        ("$5m", 5_000_000),
        ("-£4.1bn", -4_100_000_000),
        ("($4.1M)", -4_100_000),
        ("($128)", -128),
        ("(12.50)", -12.5),
        ("(128)", None),
        ("(1,280)", None),
        ("3 million", 3_000_000),
        ("2,5 Mio. €", 2_500_000),
        ("1,5 Mill.", 1_500_000),
        ("3,2 Md€", 3_200_000_000),
        ("1.1 billion", 1_100_000_000),
        ("1,1 Billionen", 1_100_000_000_000),
        ("2 lakh crore", 2 * 10**12),
        ("12k", 12_000),
        ("8.2M views", 8_200_000),
        ("1.2万", 12_000),
        ("3千万円", 30_000_000),
        ("19⁹⁹ €", 19.99),
        ("1,5 mln zł", 1_500_000),
        ("$5-million", 5_000_000),
        ("₹5L", 500_000),
        ("1.2 مليون", 1_200_000),
        ("5m²", 5),
        ("$5m¹", 5_000_000),
        ("5 m", 5),
        ("5 km", 5),
        ("5mm", 5),
        ("5 miles", 5),
        ("5 milliseconds", 5),
        ("$5 T-shirt", 5),
        ("5m", None),
        ("100 K", None),
        ("1.5T", None),
        ("5 T€", None),
        ("5 mil", None),
        ("1,1 billion", None),
        ("$20 M size", None),
    ],
)
def test_scales_are_read_or_refused(text, number):
    assert number_in(text) == number


def test_the_remedies_for_a_number_in_brackets_give_a_count_and_a_loss():
    assert number_in(FUNCTIONS["unwrap"]("(128)")) == 128
    assert number_in(FUNCTIONS["replace"]("(128)", "(", "-")) == -128
