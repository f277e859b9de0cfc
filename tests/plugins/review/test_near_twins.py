"""Different papers that look nearly the same are never merged unasked. All pairs are made up and model-labelled."""

import pytest
from test_judging import ASKED, BARE, ONE, PAPER, TITLE, TWO, outcome

FRAME = "A cohort study of recovery after hip surgery {}"
OTHER_WORDS = [
    ("in Iceland", "in Ireland"),
    ("in Austria", "in Australia"),
    ("in Niger", "in Nigeria"),
    ("in Slovakia", "in Slovenia"),
    ("in Gambia", "in Zambia"),
    ("in Iran", "in Iraq"),
    ("in Sudan", "in South Sudan"),
    ("in North Korea", "in South Korea"),
    ("in mice", "in rats"),
    ("in monkeys", "in donkeys"),
    ("in a mouse", "in a moose"),
    ("in men", "in women"),
    ("in adults", "in older adults"),
    ("in adults", "in adults with diabetes"),
    ("with prednisone", "with prednisolone"),
    ("with citalopram", "with escitalopram"),
    ("with nitrate", "with nitrite"),
    ("with hydroxyzine", "with hydralazine"),
    ("with vitamin D", "with vitamin E"),
    ("with vitamin B6", "with vitamin B12"),
    ("with interferon α", "with interferon β"),
    ("with aspirin and heparin", "with aspirin or heparin"),
    ("with drains", "without drains"),
    ("with dysphagia", "with dysphasia"),
    ("with ureteral injury", "with urethral injury"),
    ("with perineal pain", "with peroneal pain"),
    ("with hypertension", "with hypotension"),
    ("with a symptomatic clot", "with asymptomatic clot"),
    ("with type 1 diabetes", "with type 2 diabetes"),
    ("with HER2+ tumours", "with HER2- tumours"),
    ("with 1.5 mg of heparin", "with 15 mg of heparin"),
    ("with 1.5 mg of heparin", "with 1-5 mg of heparin"),
    ("with 0.5 mg of heparin", "with 5 mg of heparin"),
    ("with 5 mg of heparin", "with 5 g of heparin"),
    ("at 1-2 years", "at 12 years"),
    ("at 6 weeks", "at 6 months"),
    ("at five years", "at ten years"),
    ("at age <65", "at age >65"),
    ("at age ≤65", "at age ≥65"),
    ("with grafts kept at -20 °C", "with grafts kept at 20 °C"),
    ("by a model in C#", "by a model in C"),
    ("in 2018", "in 2019"),
    ("in 2010-2015", "in 2010-2020"),
    ("(part I)", "(part II)"),
    ("(part A)", "(part B)"),
    ("(1)", "(2)"),
    ("XXVII", "XXVIII"),
    ("with factor XII", "with factor XIII"),
    ("(volume XL)", "(volume XLI)"),
    ("", "II"),
    ("", "in children"),
    ("", "is not needed"),
    ("", "revisited"),
    ("", "- two-year results"),
    ("", "- study protocol"),
    ("", "- an economic evaluation"),
    ("", "- a qualitative substudy"),
    ("", "- statistical analysis plan"),
    ("", "- erratum"),
    ("", "- authors' reply"),
    ("", "[Letter]. Reply"),
    ("- design", "- results"),
]
# In each of these, the place does not show that there is only one paper.
PLACES = {
    "no place": (BARE | {"venue": None},) * 2,
    "one journal": (BARE, BARE),
    "one issue": ({"pages": None},) * 2,
    "one is online first": ({}, BARE),
    "one page of a supplement": ({"pages": "S41"},) * 2,
    "two pages of letters": ({"pages": "210-211"},) * 2,
    "pages that count from 1": ({"pages": "1-9"},) * 2,
    "a supplement's DOI": ({"pages": "S41", "doi": "10.5555/supplement"},) * 2,
    "a book's DOI": ({"doi": "10.5555/book"}, {"pages": "220-231", "doi": "10.5555/book"}),
}


def both_ways(one, other):
    [found] = {outcome(PAPER | one, PAPER | other), outcome(PAPER | other, PAPER | one)}
    return found


@pytest.mark.parametrize("place", PLACES)
def test_titles_that_differ_in_meaning_are_not_merged(place):
    one, other = PLACES[place]
    merged = [
        (own, theirs)
        for own, theirs in OTHER_WORDS
        if both_ways(one | {"title": FRAME.format(own)}, other | {"title": FRAME.format(theirs)}) == ONE
    ]
    assert not merged, str(merged)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["Wang, Yan"], ["Wang, Yong"]),
        (["Yan Wang", "Na Li"], ["Yong Wang", "Na Li"]),
        (["Wang YL"], ["Wang YH"]),
        (["Kim, Min-Jung"], ["Kim, Min-Soo"]),
        (["John A. Smith"], ["John B. Smith"]),
        (["Zhang, L."], ["Zhuang, L."]),
        (["Martin, P."], ["Martins, P."]),
        (["Wang Y", "Li N", "Chen H"], ["Wang Y", "Zhou Q", "Sun T"]),
    ],
)
def test_namesakes_are_a_question_unless_the_pages_agree(one, other):
    assert both_ways({"authors": one}, {"authors": other} | BARE) == ASKED
    assert both_ways({"authors": one}, {"authors": other}) == ONE


@pytest.mark.parametrize(
    "names",
    [
        ("Wang, Yan", "Wang Y"),
        ("Wang, Xiao-Guang", "Xiaoguang Wang"),
        ("Wang XG", "Xiaoguang Wang"),
        ("Chris Marsh", "Marsh, Christopher J."),
        ("Müller, Jörg", "Mueller, Joerg"),
        ("Schorpf, P.", "Schoerpf, P."),
        ("Sánchez, J.", "Snchez J"),
        ("García Márquez, Gabriel", "Marquez GG"),
        ("van der Berg, A. B.", "Berg AB"),
        ("MARSH, ADA", "Ada B. Marsh"),
        ("Marsh AB, Reed B", "Ada Marsh"),
    ],
)
def test_one_name_in_two_forms_needs_no_pages(names):
    assert both_ways({"authors": [names[0]]}, {"authors": [names[1]]} | BARE) == ONE


@pytest.mark.parametrize(
    "words",
    [
        ("with anaemia, randomised by centre", "with anemia, randomized by center"),
        ("with oedema and tumours", "with edema and tumors"),
        ("by modelling a programme", "by modeling a program"),
        ("in 1,200 patients", "in 1200 patients"),
        ("with 1·5 mg", "with 1.5 mg"),
        ("with IL-6 and HPV 16/18", "with IL6 and HPV-16, 18"),
        ("in 2010-2015", "in 2010 – 2015"),
        ("at age &lt;65", "at age < 65"),
        ("with CO<sub>2</sub>", "with CO2"),
        ("in the older patient", "in older patients"),
        ("with post-operative care", "with postoperative care"),
    ],
)
def test_one_title_in_two_spellings_needs_no_pages(words):
    one, other = ({"title": FRAME.format(each)} for each in words)
    assert both_ways(one, other | BARE) == ONE


TALK = {"kind": "paper-conference"}
ARTICLE = {"kind": "article-journal"}
DROPPED = {"title": TITLE.replace("garden", "gardn")}
REPLACED = {"title": TITLE.replace("garden", "gardan")}


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ({}, REPLACED, ONE),
        ({}, REPLACED | {"pages": "210"}, ONE),
        ({"pages": "e10452"}, REPLACED | {"pages": "e10452"}, ONE),
        ({"pages": "S41"}, DROPPED | {"pages": "S41"}, ONE),
        ({}, DROPPED | BARE, ASKED),
        ({"doi": "10.5555/a"}, REPLACED | BARE | {"doi": "10.5555/a"}, ONE),
        ({"pages": "41", "pmid": "7"}, REPLACED | {"pages": "41", "pmid": "7"}, ONE),
        ({"pages": "S41", "doi": "10.5555/a"}, REPLACED | {"pages": "S41", "doi": "10.5555/a"}, ASKED),
        ({"pages": "S41"}, BARE, ASKED),
        (TALK | {"pages": "41", "issue": None}, ARTICLE | BARE, ASKED),
        (TALK | {"pages": "S41", "issue": None}, ARTICLE | {"pages": None, "issue": None}, ASKED),
        (TALK, ARTICLE, ONE),
        (ARTICLE, BARE | {"kind": "thesis", "venue": None}, ASKED),
        (ARTICLE, BARE | {"kind": "article", "venue": "medRxiv"}, ASKED),
        (TALK | {"pages": "S41", "volume": "11", "year": 2018}, ARTICLE, TWO),
    ],
)
def test_the_place_tells_a_slip_from_another_paper(one, other, expected):
    assert both_ways(one, other) == expected


def test_a_cut_title_does_not_unite_two_near_twins():
    titles = [f"{TITLE}: the case of Iceland", TITLE, f"{TITLE}: the case of Ireland"]
    assert outcome(*(PAPER | {"pages": "S41", "title": title} for title in titles)) == ASKED


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Diabetes", "Diabetes Care", ASKED),
        ("Neurology", "The Lancet. Neurology", ASKED),
        ("Stroke", "Topics in Stroke Rehabilitation", ASKED),
        ("J Clin Oncol", "Japanese Journal of Clinical Oncology", ASKED),
        ("Eur Heart J", "European Heart Journal Supplements", ASKED),
        ("JAMA", "JAMA Neurology", ASKED),
        ("Stroke", "Stroke; a journal of cerebral circulation", ONE),
        ("Lancet", "Lancet (London, England)", ONE),
        ("Int J Cancer", "International journal of cancer.Journal international du cancer", ONE),
        ("BMJ", "British Medical Journal", ONE),
        ("Neuroreport", "Neuro Report", ONE),
    ],
)
def test_a_sister_journal_is_another_venue_and_a_subtitle_is_not(one, other, expected):
    assert both_ways({"venue": one}, BARE | {"venue": other}) == expected
    assert both_ways({"venue": one}, {"venue": other, "pages": None}) == ONE


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (BARE | {"year": 2018}, ONE),
        ({"year": 2020, "pages": None}, ONE),
        (BARE | {"year": 2020}, ASKED),
    ],
)
def test_a_paper_is_online_first_only_before_it_is_printed(other, expected):
    assert both_ways({}, other) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"pages": "5-9"}, ONE),
        ({"issue": None}, ASKED),
        ({"volume": None, "pages": "5-9"}, ASKED),
        ({"issue": None, "year": 2020}, ASKED),
    ],
)
def test_an_editorial_has_the_same_pages_in_every_issue(other, expected):
    editorial = {"title": "Editorial introduction", "pages": "5-7"}
    assert both_ways(editorial, editorial | other) == expected


@pytest.mark.parametrize(
    ("field", "one", "other", "expected"),
    [
        ("issue", "Suppl 1", "Suppl. 2", ASKED),
        ("issue", "Suppl 1", "5 Suppl. 1", ONE),
        ("volume", "12 Suppl 1", "12 Suppl 2", ASKED),
        ("volume", "B12", "B14", ASKED),
        ("volume", "2019", "12", ONE),
        ("volume", "XII", "XIII", TWO),
        ("volume", "Vol. IV", "5", TWO),
        ("volume", "Band I", "Band II", TWO),
        ("volume", "One", "Two", TWO),
        ("volume", "XLIV", "44", ONE),
        ("volume", "12A", "12B", ASKED),
        ("issue", "II", "III", TWO),
        ("issue", "C", "3", ONE),
        ("issue", "Part A", "Part B", ASKED),
        ("issue", "Suppl I", "Suppl II", ASKED),
        ("pages", "iii-iv", "v-vi", ASKED),
        ("venue", "XXI European Pond Congress", "XXII European Pond Congress", ASKED),
        ("pages", "eabc1234", "eabd9876", ASKED),
        ("pages", "Abstract 4501", "abstr 4501", ONE),
        ("venue", "21st European Pond Congress", "22nd European Pond Congress", ASKED),
        ("venue", "21st European Pond Congress", "2019 European Pond Congress", ONE),
        ("venue", "http://registry.example/12345678", "http://registry.example/87654321", ASKED),
        ("venue", "Pond Letters", "Pond Letters. Conference: Annual Pond Meeting", ASKED),
    ],
)
def test_without_pages_any_other_number_in_the_place_keeps_them_apart(field, one, other, expected):
    assert both_ways(BARE | {field: one}, BARE | {field: other}) == expected


@pytest.mark.parametrize("place", [BARE, {}])
@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("2nd ed.", "3rd ed.", TWO),
        ("First", 2, TWO),
        ("2. Aufl.", "Second edition", ONE),
        ("2", None, ONE),
        ("Rev. ed.", "Revised edition", ONE),
        ("Revised", "1st", ASKED),
        ("Student edition", "Teacher's edition", ASKED),
    ],
)
def test_two_editions_of_one_year_are_two_works(place, one, other, expected):
    book = place | {"kind": "book"}
    assert both_ways(book | {"edition": one}, book | {"edition": other}) == expected
