import sys
from types import SimpleNamespace

import pytest
from support import ROOT, data, failures, ifish, redirect, rows

from ifish_lang.plugins.learning.homepage.names import FAMILIAR, INITIAL, parse_name

sys.path.append(str(ROOT / "tests/bench"))
from departments import STYLES, Department
from homepages import simulate


def page(title, body=""):
    return f"<title>{title}</title>{body}"


def home(name, more=""):
    return page(name, f"<h1>{name}</h1><p>I work on ponds. Office 12.</p>{more}")


def run(server, *people, flags=(), status=0):
    seeds = [f"--seed=person={person}" for person in people]
    return ifish("run", "homepage", *seeds, f"--seed=url={server.url}/", *flags, status=status)


def found(server):
    return [row["data"]["url"].removeprefix(server.url) for row in rows("home-page")]


@pytest.fixture
def site(server):
    server["/"] = page("Ponds", '<a href="/news/">News</a> <a href="/people/">People</a>')
    server["/news/"] = page("News", '<a href="/news/1">Jane Doe wins a prize</a>')
    server["/news/1"] = page("Jane Doe wins a prize", "<h1>Jane Doe wins a prize</h1>")
    people = {"/~jdoe/": "John Doe", "/~jdoe2/": "Jane Doe", "/~rroe/": "Robert Roe", "/~apoe/": "Ann Poe"}
    for path, name in people.items():
        server[path] = home(name, '<a href="cv.html">CV</a>')
        server[f"{path}cv.html"] = page(name, f"<h1>{name}</h1>")
    links = (f'<li><a href="{path}">{name.split()[1]}, {name[0]}.</a>' for path, name in people.items())
    server["/people/"] = page("People", "".join(links))
    return server


@pytest.mark.parametrize(
    ("asked", "written", "least"),
    [
        ("Jane Doe", "DOE, Jane", 1),
        ("Doe, Jane", "Prof. Dr. Jane A. Doe", FAMILIAR),
        ("Dr. Jane Doe, PhD", "Jane Doe’s page", 1),
        ("Jane Doe", "Roe, R., Doe, J., Poe, A.", INITIAL),
        ("Jane Ann Doe", "Doe JA", INITIAL),
        ("Jürgen Müller", "Juergen Mueller", 1),
        ("Jurgen Mueller", "Mu\u0308ller, Jürgen", 1),
        ("Bob Roe", "Robert Roe", FAMILIAR),
        ("Robert Roe", 'Robert "Bob" Roe', FAMILIAR),
        ("Robert Roe", "Bob Roe", FAMILIAR),
        ("Jan van der Berg", "Berg, Jan van der", 1),
        ("Berg, Jan van der", "J. Van der Berg", INITIAL),
        ("Xiaoming Li", "LI Xiao-Ming", 1),
        ("Ann Smith Jones", "Ann Smith-Jones", FAMILIAR),
        ("Ann Smith-Jones", "Ann Smith Jones", 1),
        ("Sean OBrien", "Seán O'Brien", 1),
        ("J. Doe", "Jane Doe", FAMILIAR),
        ("Jane Doe", "Dr Jane Doe MA DPhil CPhys FInstP OBE", 1),
        ("Jane Doe MEng FRSC", "Jane Doe", 1),
        ("Van Nguyen", "Dr. Van Nguyen", 1),
        ("An Li", "Research Professor An Li", 1),
        ("Иван Петров", "Петров, Иван", 1),
        ("王伟", "王伟", FAMILIAR),
    ],
)
def test_a_name_is_known_in_its_other_forms(asked, written, least):
    mention = parse_name(asked).mention(written)
    assert mention.strength >= least and mention.alone


@pytest.mark.parametrize(
    "written",
    ["John Doe", "Doe, K.", "Jane Do", "John Doe, Jane Roe", "Jane Doering", "Janet Doe", "Doe, John"],
)
def test_other_people_are_not_taken_for_the_person(written):
    assert parse_name("Jane Doe").mention(written).strength == 0


@pytest.mark.soak
@pytest.mark.parametrize("style", STYLES)
def test_most_people_of_a_made_up_department_are_found(style):
    department = Department(STYLES[style], "test")
    people = department.people[::16]
    assert sum(simulate(department, person.asked)[0] == person.home for person in people) >= 0.8 * len(people)


@pytest.mark.parametrize(
    ("entries", "pages"),
    [
        ('<a href="/it/"><div>Jane Doe</div><div>Reader in Optics</div></a>', {}),
        ('<h3>Jane Doe</h3><a href="/it/">profile</a><h3>Ann Poe</h3><a href="/b">profile</a>', {"/it/": page("Profile", "Name: Jane Doe")}),
        ('<li><a href="/people/jane-doe">Jane Doe</a> <a href="/it/">homepage</a>', {"/people/jane-doe": home("Jane Doe")}),
        ('<a href="/people/jane-doe">Jane Doe</a>', {"/people/jane-doe": home("Jane Doe", '<a href="/it/">Visit her page</a>')}),
        ('<a href="/it/">Jane Doe</a>', {"/it/": home("Jane Doe", '<a href="/o">Course web page</a>'), "/o": page("Optics - Jane Doe")}),
        ('<a href="/~jdoe/">J. Doe</a><br><a href="/it/">J. Doe</a>', {"/~jdoe/": page("J. Doe", "I am John Doe, a friend of Jane Doe.")}),
        ('<a href="/it/">Jane Doe</a>', {"/it/": '<frameset><frame src="a.html"></frameset>'}),
        ('<a href="/people/poe">Ann Poe</a>', {"/people/poe": home("Ann Poe", 'Students: <a href="/it/">Jane Doe</a>')}),
    ],
)  # fmt: skip
def test_other_layouts(entries, pages):
    usual = {
        "/": '<a href="/people/">People</a>',
        "/people/": page("People", entries),
        "/it/": home("Jane Doe"),
    }
    assert simulate(SimpleNamespace(pages=usual | pages), "Jane Doe")[0] == "/it/"


TOPICS = [f"{a} {b}" for a in ("Quantum", "Marine", "Applied", "Solar", "Urban") for b in ("Optics", "Ecology", "Fluids", "Plasmas", "Materials", "Sensing")]  # fmt: skip
SECTIONS = {"study": "{}", "research": "{} Group", "facilities": "{} Lab", "business": "{} Services", "life": "{} for Students", "work": "{} Staff Training"}  # fmt: skip
MEGA_MENU = "".join(
    f"<div><h3>{section.title()}</h3><ul>"
    + "".join(f'<li><a href="/{section}/{t.replace(" ", "-")}">{label.format(t)}</a>' for t in TOPICS * 2)
    + "</ul></div>"
    for section, label in SECTIONS.items()
)
FRAMES = '<title>Home</title><frameset><frame src="menu.html"><frame src="body.html"></frameset>'
PLAIN_PAGES = {
    "frames": FRAMES,
    "nested frames": '<frameset><frame src="inner.html"></frameset>',
    "given name": page("Jane's Home Page", "<font size=6>Jane Doe</font><p>I study ponds."),
    "iframe": page("Home", '<iframe src="body.html"></iframe>'),
    "honours": page("Staff profile", "<h1>School of Ponds</h1><h2>Dr Jane Doe BSc PhD FInstP</h2>Tel 012"),
    "banner": page("Home", '<img src="b.gif" alt="Jane Doe"><p>Ponds are deep.'),
    "portrait": page("Welcome", '<h1>Welcome!</h1><img src="b.gif" alt="Photo of Jane Doe"><p>Ponds are deep.'),
    "third person": page("Welcome", "<h1>Welcome</h1><p>Jane Doe is a reader in ponds. She has a boat."),
    "first person": page("Home", "<p>Thanks for coming. My name is Jane Doe and I study ponds."),
    "field": page("Staff profile", "<h1>Profile</h1><p>Ponds<p>Reader<p>Name: Jane Doe<p>Email: d@ponds.example"),
    "menu": page("Ponds", f"{MEGA_MENU}<h2>Jane Doe</h2><p>Office 12"),
}  # fmt: skip


def department(own, label="Jane Doe"):
    """Made up. Jane Doe's page is at a URL that says nothing."""
    names = {"/u/1": "Al Coe", "/u/2": label, "/u/3": "Ann Poe", "/u/4": "Bob Roe"}
    return {
        "/": page("Ponds", '<a href="/news/">News</a> <a href="/people/">People</a>'),
        "/news/": page("News"),
        "/people/": page("People", "".join(f'<li><a href="{url}">{name}</a>' for url, name in names.items())),
        "/u/2/": own,
        "/u/2/inner.html": FRAMES,
        "/u/2/menu.html": page("Menu", '<a href="cv.html">CV</a>'),
        "/u/2/body.html": page("Main", "<h1>Jane Doe</h1>I study ponds."),
    }


@pytest.mark.parametrize("label", ["Jane Doe", "Doe, J."])
@pytest.mark.parametrize("kind", PLAIN_PAGES)
def test_a_page_without_the_name_in_its_title_ends_the_search(kind, label):
    first, asked = simulate(SimpleNamespace(pages=department(PLAIN_PAGES[kind], label)), "Jane Doe")
    assert first == "/u/2/" and "/news/" not in asked


@pytest.mark.parametrize(
    "other",
    [
        page("Home", "<p>My advisor is Jane Doe and I study ponds."),
        page("Home", "<p>I study ponds with Ann Poe, Jane Doe, and others."),
        page("A prize for ponds", '<h1>A prize for ponds</h1><img src="a.jpg" alt="Jane Doe"><p>Jane Doe has won.'),
        page("Jane Doe WINS PRIZE", "<h1>Jane Doe WINS PRIZE</h1>"),
        page("Deep ponds - Jane Doe", "<h1>Deep ponds</h1><p>Jane Doe<p>Abstract: ponds are deep."),
        page("Ponds for beginners | Dr Jane Doe", "<h1>Ponds for beginners</h1><h2>Dr Jane Doe</h2>Office hours: 2-4"),
    ],
)  # fmt: skip
def test_a_page_that_only_mentions_the_person_does_not_end_the_search(other):
    pages = department(PLAIN_PAGES["third person"])
    pages["/"] = other + '<nav><a href="/people/">People</a></nav>'
    assert simulate(SimpleNamespace(pages=pages), "Jane Doe")[0] == "/u/2/"


def test_papers_and_courses_with_the_name_do_not_use_up_the_budget():
    pages = department(PLAIN_PAGES["honours"])
    for number, topic in enumerate(TOPICS * 2):
        title = f"{topic} - Jane Doe" if number % 2 else f"Jane Doe: {topic}"
        pages["/"] += f'<li><a href="/node/{number}">{title}</a>'
        pages[f"/node/{number}"] = page(title, f"<h1>{title}</h1><p>Room 4")
    first, asked = simulate(SimpleNamespace(pages=pages), "Jane Doe")
    assert first == "/u/2/" and len(asked) < 10


@pytest.mark.parametrize("menu", ["", MEGA_MENU], ids=["small menu", "mega-menu"])
def test_a_directory_two_levels_down_is_reached(menu):
    pages = department(PLAIN_PAGES["third person"]) | {
        "/": page("Ponds", '<a href="/about/">About us</a>'),
        "/about/": page(
            "About", '<a href="/about/history">History</a> <a href="/about/org">Organisation</a>'
        ),
        "/about/org": page("Organisation", '<a href="/people/">Academic staff</a>'),
    }
    pages |= {f"/{section}/{t.replace(' ', '-')}": page(t) for section in SECTIONS for t in TOPICS}
    pages = {path: html.replace("</title>", f"</title>{menu}") for path, html in pages.items()}
    first, asked = simulate(SimpleNamespace(pages=pages), "Jane Doe")
    assert first == "/u/2/" and len(asked) < 30


def test_a_frame_leads_on_to_their_own_site():
    pages = department(FRAMES) | {"/~jd/": home("Jane Doe")}
    pages["/u/2/body.html"] += '<a href="/~jd/">Personal website</a>'
    assert simulate(SimpleNamespace(pages=pages), "Jane Doe")[0] == "/~jd/"


def test_a_site_made_of_frames_is_entered():
    pages = department(home("Jane Doe"))
    pages |= {"/": FRAMES, "/menu.html": pages["/"]}
    assert simulate(SimpleNamespace(pages=pages), "Jane Doe")[0] == "/u/2/"


def test_redirects_a_refresh_frames_and_an_index_file_give_one_page(server):
    for path, html in department(FRAMES, "Doe, J.").items():
        server[path] = html
    server["/u/2"] = redirect("/old/")
    server["/old/"] = '<meta http-equiv="refresh" content="0; url=/u/2/">'
    server["/u/2/body.html"] = home("Jane Doe", '<a href="index.html">Jane Doe</a>')
    server["/u/2/index.html"] = FRAMES
    run(server, "Jane Doe")
    assert found(server) == ["/u/2/"] and not {"/u/2/index.html", "/news/"} & set(server.targets)


def test_it_tells_namesakes_apart_stops_and_says_why(site):
    run(site, "Jane Doe")
    assert rows("home-page")[0]["data"] == {"url": f"{site.url}/~jdoe2/", "title": "Jane Doe"}
    assert "/~jdoe/" not in found(site) and len(site.targets) <= 5 and not failures()
    why = ifish("why", "--id", rows("home-page")[0]["id"]).out
    assert "name in the title" in why and "the link has the name: Doe, J." in why


def test_each_of_several_people_has_a_page_on_top(site):
    run(site, "Jane Doe", "Bob Roe")
    assert set(found(site)[:2]) == {"/~jdoe2/", "/~rroe/"}
    assert {row["data"]["person"] for row in rows("person-page")[:2]} == {"Jane Doe", "Bob Roe"}


def test_a_later_person_is_found_on_stored_pages(site):
    run(site, "Jane Doe")
    ifish("run", "--seed=person=John Doe", "--offline")
    assert set(found(site)[:2]) == {"/~jdoe2/", "/~jdoe/"}
    ifish("run", "--seed=person=Ann Poe")
    assert "/~apoe/" in found(site)[:3] and len(set(site.targets)) == len(site.targets)


def test_it_goes_on_after_a_spent_budget(site):
    run(site, "Jane Doe", flags=["--max-requests=2"])
    assert site.targets == ["/", "/people/"] and len(data("lead")) == 2
    ifish("run")
    assert found(site)[0] == "/~jdoe2/" and len(set(site.targets)) == len(site.targets)


def test_an_unlinked_page_is_guessed(site):
    site["/~mmuller/"] = home("Max Müller")
    run(site, "Max Mueller")
    assert found(site)[0] == "/~mmuller/"
    assert "a guess" in ifish("why", f"{site.url}/~mmuller/").out


class Untidy:
    """A directory of people at /~login/login.html, and research areas whose names look like people's."""

    def __init__(self, entry=""):
        names = ["Ann Abel", "Bo Berg", "Cy Cole", "Di Dunn", "Ed Eyre", "Flo Ford"]
        homes = {"/~{0}/{0}.html".format(name.split()[1].lower()): name for name in names}
        areas = {
            f"/{area.split()[1].lower()}/": area
            for area in ("Machine Learning", "Number Theory", "Soft Matter")
        }

        def listed(links):
            return "".join(f'<li><a href="{url}">{label}</a>' for url, label in links.items())

        self.pages = {url: home(name) for url, name in homes.items()} | {
            url: page(a, "") for url, a in areas.items()
        }
        self.pages["/"] = page("Physics", listed({"/people/": "People", "/research/": "Research"}))
        self.pages |= {
            "/people/": page("People", listed(homes) + entry),
            "/research/": page("Research", listed(areas)),
        }


@pytest.mark.parametrize(
    ("login", "entry"),
    [
        ("doe", ""),
        ("jane", ""),
        ("pike", '<li><a href="/old/pike.html">Jane Doe</a>'),
        ("pike", "<li>Jane Doe, pike@example.org"),
    ],
    ids=["surname", "given name", "dead link", "mail address"],
)
def test_the_sites_own_habit_gives_the_url(login, entry):
    site = Untidy(entry)
    site.pages[url := f"/~{login}/{login}.html"] = home("Jane Doe")
    first, asked = simulate(site, "Jane Doe")
    assert first == url and asked.index(url) < 8 and "/doe/" not in asked


def test_guessing_gives_way_to_the_pages_of_groups_and_colleagues():
    site = Untidy()
    site.pages["/~pike/"] = home("Jane Doe")
    site.pages["/~ford/ford.html"] += '<a href="/~pike/">Jane Doe</a>'
    first, asked = simulate(site, "Jane Doe")
    assert first == "/~pike/" and sum(url not in site.pages for url in asked) < 8


def test_a_stub_leads_on_to_another_host(site, servers):
    other = servers()
    site["/people/"] = page(
        "People", '<table><tr><td>DOE, Jane<td><a href="/p?id=7"><img src="i.png"></a></table>'
    )
    site["/p"] = home("Jane Doe", f'<a href="{other.url}/go">Personal website</a>')
    other["/go"] = redirect("/x/")
    other["/x/"] = page("Jane's corner", '<a href="/elsewhere">Something else</a>')
    run(site, "Jane Doe", flags=["--allow-host", other.place])
    assert found(site)[:2] == [f"{other.url}/x/", "/p?id=7"]
    assert other.targets == ["/go", "/x/"]


def test_a_refused_host_leaves_the_stub_first(site, servers):
    other = servers()
    site["/~jdoe2/"] = home("Jane Doe", f'<a href="{other.url}/">Personal website</a>')
    run(site, "Jane Doe")
    assert found(site)[0] == "/~jdoe2/" and not other.log
    assert "--allow-host" in str(failures())


def test_scope_confines_it(site, servers):
    other = servers()
    site["/"] = page("Ponds", f'<a href="{other.url}/">Jane Doe</a> <a href="/people/">People</a>')
    run(site, "Jane Doe", flags=["--allow-host", other.place, "--var=scope=origin"])
    assert found(site)[0] == "/~jdoe2/" and not other.log


def test_without_a_url_it_searches_and_climbs_from_a_sub_page(site, servers):
    engine = servers()
    engine["/search"] = {"results": [{"url": site.url + path} for path in ("/news/1", "/~jdoe2/cv.html")]}
    flags = ["--allow-host", site.place, f"--var=searxng={engine.url}"]
    ifish("run", "homepage", "searxng", "--seed=person=Jane Doe", *flags)
    assert next(seen.query["q"] for seen in engine.log if seen.query) == "Jane Doe"
    assert found(site)[0] == "/~jdoe2/"


def test_it_gives_up_on_a_person_who_is_not_there(server):
    server["/*"] = lambda seen: page("More", f'<a href="/{len(server.log)}a">On</a>')
    run(server, "Jane Doe", flags=["--var=patience=12"])
    assert len(server.targets) == 13 and not found(server)


def test_an_earlier_crawl_is_used_and_kept(site):
    ifish("run", "web", f"--seed=url={site.url}/")
    pages = data("page")
    ifish("run", "homepage", "--fish=web.fish", "--seed=person=Jane Doe")
    assert found(site)[0] == "/~jdoe2/" and data("page") == pages


def test_what_is_missing_is_named(site):
    assert "nowhere to start" in ifish("run", "homepage", "--seed=person=Jane Doe", status=None).err
    assert "nobody to look for" in run(site, flags=["--fish=other.fish"], status=None).err
    assert "not a name" in ifish("run", "homepage", "--seed=person=123", status=2).err
