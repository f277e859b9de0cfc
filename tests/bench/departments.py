"""Made-up department sites, in several styles. The same style and seed give the same site."""

import random
import re
import unicodedata
from dataclasses import dataclass
from html import escape

GIVEN = """Robert/Bob William/Bill Elizabeth/Liz Katherine/Kate Margaret/Peggy Michael/Mike James/Jim Thomas/Tom Susan/Sue
    Richard/Rick Jennifer/Jenny Anthony/Tony Jane John Julia Wei Xiao-Ming Priya Rahul José Søren Jürgen Zoë François
    Anne-Marie Olga Ahmed Fatima Kenji Ingrid Paolo Chidi Marta Noor Lars Hana""".split()
SURNAMES = """Doe Müller García O'Brien van_der_Berg de_la_Cruz Smith-Jones Nguyen Li Wang Kowalski Schröder Patel
    Okafor Rossi Tanaka Johansson von_Arx Young Brown Kim Novák""".split()
SYLLABLES = """ab bar cal dor el fen gar hol is jan kel lam mor
    nor os pet quin ras sol tor ul ven wil yar zim""".split()
FIELDS = ["Machine Learning", "Quantum Optics", "Fluid Dynamics", "Number Theory", "Computer Vision", "Formal Methods",
          "Soft Matter", "Data Systems", "Applied Logic", "Signal Processing"]  # fmt: skip
ROLES = ["Faculty", "Postdocs", "Graduate Students", "Staff"]
PAGES, PEOPLE = 1000, 160


@dataclass(frozen=True)
class Style:
    home: str  # a person's URL
    listed_as: str
    title: str
    entry: str  # in a list of people
    split: str  # role, letter, page, next or group
    door: str = "People"
    behind: str = ""  # a page between the front page and the list
    stub: str = ""  # the URL of a profile that leads on
    unlinked: float = 0.08
    other_homes: tuple = ()  # with these, the site is untidy


LINK = '<li><a href="{url}">{name}</a>, {role}</li>'
STYLES = {
    "tilde": Style("/~{user}/", "{last}, {g}.", "{name}'s Home Page", LINK, "role"),
    "cards": Style("/people/{slug}/", "{first} {last}", "{name} | Department of Sciences",
                   '<div class="card"><img src="x.png"><h3>{name}</h3><p>{role}</p><p><a href="{url}">View profile</a></p></div>', "page"),
    "opaque": Style("/profile?id={id}", "{LAST}, {first}", "Profile",
                    '<table><tr><td>{name}</td><td>{role}</td><td><a href="{url}"><img src="h.gif"></a></td></tr></table>', "letter",
                    door="Directory", behind="About", unlinked=0),
    "stubs": Style("/homes/{user}/index.html", "Dr. {first} {last}", "{name}", LINK, "next", door="Our staff", stub="/staff/{id}"),
    "groups": Style("/u/{user}", "{g}. {last}", "Welcome", '{name} [<a href="{url}">www</a>]<br>', "group", door="Research"),
    # Held out while the weights were set.
    "german": Style("/de/pers/{slug}.php", "{last}, Prof. Dr. {first}", "Institut für Physik: {name}",
                    '<dl><dt>{name}</dt><dd>{role}, Raum 12 <a href="{url}" title="Webseite"><i class="icon"></i></a></dd></dl>', "letter",
                    door="Beschäftigte", behind="Institut"),
    "flat": Style("/w/{user}/", "{first} {LAST}", "Home", '<h4>{name}</h4><p>{role}</p><p><a href="{url}">More</a></p><hr>', "page",
                  door="Who we are", behind="Overview", stub="/node/{id}"),
    "untidy": Style("/~{user}/{user}.html", "{first} {last}", "{name}'s Home Page", LINK, "role", unlinked=0.3,
                    other_homes=("/~{user}/", "/~{user}/home.html")),
    "folders": Style("/Info/People/{user}/home.html", "{last}, {first}", "{name}", LINK, "role", door="Directory", unlinked=0.3,
                     other_homes=("/Info/People/{user}/{user}.html", "/Info/People/{user}/", "/Info/People/{user}/Welcome.html")),
}  # fmt: skip


def ascii_of(text, spell_out=False):
    text = text.lower().replace("ø", "o").replace("'", "")
    if spell_out:
        text = text.replace("ü", "ue").replace("ö", "oe")
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


@dataclass
class Person:
    asked: str  # as a user would type it
    first: str
    last: str
    role: str
    field: str
    linked: bool
    home: str = ""
    entry: str = ""
    dead: str = ""  # a link in the directory that leads nowhere

    @property
    def name(self):
        return f"{self.first} {self.last}"

    @property
    def filed(self):
        return ascii_of(self.last.split()[-1])


class Department:
    """`pages` has the HTML for each path, with its query."""

    def __init__(self, style, seed):
        self.style, self.random, self.pages, self.taught = style, random.Random(seed), {}, []
        doors = ["News", "Courses", "Publications", "Admissions", "Events", style.behind or style.door]
        doors += ["Research"] * bool(style.other_homes)
        self.random.shuffle(doors)
        self.menu = '<a href="/">Home</a> ' + " ".join(self.link(self.path(door), door) for door in doors)
        self.people = sorted(self.invent_people(), key=lambda person: person.filed)
        for person in self.people:
            self.write_person(person)
        self.write_lists()
        if style.other_homes:
            self.write_groups()
        self.write_mentions()

    @staticmethod
    def path(label):
        return f"/{ascii_of(label).replace(' ', '-')}/"

    @staticmethod
    def link(url, label):
        return f'<a href="{url}">{escape(label)}</a>'

    def write(self, path, title, body, menu=None):
        self.pages[path] = (
            f"<!doctype html><meta charset=utf-8><title>{escape(title)}</title><div>{menu or self.menu}</div>{body}"
        )

    def invent_people(self):
        pick, seen, homes, logins = self.random, set(), set(), set()
        while len(seen) < PEOPLE:
            forms = pick.choice(GIVEN).split("/")
            made_up = "".join(pick.sample(SYLLABLES, 2)).title()
            last = pick.choice(SURNAMES).replace("_", " ") if pick.random() < 0.45 else made_up
            if (forms[0], last) in seen:
                continue
            seen.add((forms[0], last))
            asked = f"{pick.choice(forms)} {last}"
            asked = pick.choice([asked, asked, ascii_of(asked).title(), ascii_of(asked, True).title()])
            person = Person(
                asked,
                pick.choice(forms),
                last,
                pick.choice(ROLES),
                pick.choice(FIELDS),
                pick.random() >= self.style.unlinked,
            )
            given, surname = ascii_of(person.first), ascii_of(last, pick.random() < 0.5)
            values = {
                "user": given[0] + surname.replace(" ", ""),
                "slug": f"{given} {surname}".replace(" ", "-"),
                "id": 1000 + 7 * len(seen),
            }
            home = self.style.home
            if self.style.other_homes:
                values["user"] = self.invent_login(
                    given.replace("-", ""), re.sub("[ -]", "", surname), logins
                )
                home = home if pick.random() < 0.6 else pick.choice(self.style.other_homes)
            while home.format(**values) in homes:
                values["user"] += "2"
                person.linked = True
            person.home = home.format(**values)
            person.entry = self.style.stub.format(**values) or person.home
            if self.style.other_homes and not person.linked and pick.random() < 0.35:
                person.dead = pick.choice(
                    [f"/people/{values['user']}.html", f"/~{values['user']}/old.html", "/~x/"]
                )
            homes.add(person.home)
            yield person

    def invent_login(self, given, surname, taken):
        """At most eight letters, and one in six has nothing of the name."""
        other = "".join(self.random.sample(SYLLABLES, 2))
        forms = [surname, given, given[0] + surname, given + surname[0], f"{given[0]}x{surname[0]}", other]
        while (login := self.random.choices(forms, [40, 15, 18, 6, 6, 15])[0][:8]) in taken:
            forms[-1] = "".join(self.random.sample(SYLLABLES, 3))
        taken.add(login)
        return login

    def write_groups(self):
        """Whom the directory lacks is linked from their group's page, their advisor's, or a course's."""
        members = {field: [] for field in FIELDS}
        advisors = [person for person in self.people if person.linked and person.role == "Faculty"]
        for person in self.people:
            link, where = (
                self.link(person.home, person.name),
                self.random.choice(["group", "advisor", "course"]),
            )
            if where == "group":
                members[person.field].append(f"<li>{link}")
            elif where == "advisor":
                self.pages[self.random.choice(advisors).home] += f"<p>My student {link}"
            else:
                self.taught.append(f"<p>Teaching assistant: {link}")
        projects = {f"/{field.split()[-1].lower()}/": field for field in FIELDS}
        self.write("/research/", "Research", "".join(f"<p>{self.link(*pair)}" for pair in projects.items()))
        for url, field in projects.items():
            self.write(url, field, f"<h1>{field}</h1><ul>{''.join(members[field])}</ul>")

    def write_person(self, person):
        pick = self.random
        name = pick.choice(
            [
                person.name,
                person.name,
                f"Prof. {person.name}",
                f"{person.first} {pick.choice('ABKM')}. {person.last}",
            ]
        )
        folder = re.sub(r"/(\w+\.html)?$", "", person.home)
        parts = {
            part: folder + (f"&tab={part.lower()}" if "?" in folder else f"/{part.lower()}.html")
            for part in ("Publications", "CV")
        }
        menu = " ".join(self.link(url, label) for label, url in {"Home": person.home, **parts}.items())
        colleague = pick.choice([other for other in self.people if other.linked])
        heading = pick.choice(["<h1>{}</h1>", "<h2>{}</h2>", "<p><b>{}</b></p>"]).format(escape(name))
        self.write(person.home, self.style.title.format(name=name),
                   f"{heading}<p>I work on {person.field}, often with {self.link(colleague.entry, colleague.name)}.<p>Office {pick.randrange(400)}", menu)  # fmt: skip
        for part, url in parts.items():
            self.write(
                url,
                pick.choice([f"{name} - {part}", f"{part} of {name}", name]),
                f"<h1>{escape(name)}</h1><h2>{part}</h2>"
                + f"<p>{escape(person.name)}: Notes on {person.field}." * 5,
                menu,
            )
        if person.entry != person.home:
            label = pick.choice(["Personal website", "Homepage", "here"])
            self.write(
                person.entry,
                f"{person.name} | Staff",
                f"<h1>{escape(person.name)}</h1><p>{person.role}<p>Phone 555-0100<p>Web: {self.link(person.home, label)}",
            )

    def listing(self, people):
        def entry(person):
            name = escape(
                self.style.listed_as.format(
                    first=person.first, last=person.last, LAST=person.last.upper(), g=person.first[0]
                )
            )
            if person.linked or person.dead:
                return self.style.entry.format(url=person.dead or person.entry, name=name, role=person.role)
            return "" if self.style.other_homes else f"<p>{name}</p>"

        return f"<div>{''.join(map(entry, people))}</div>"

    def write_lists(self):
        style, door = self.style, self.path(self.style.door)
        if style.behind:
            self.write(
                self.path(style.behind), style.behind, f"<p>Founded long ago. {self.link(door, style.door)}"
            )
        if style.split in ("page", "next"):
            paths = [door, *(f"{door}?page={n}" for n in range(2, PEOPLE // 8 + 1))]
            for n, path in enumerate(paths):
                near = {paths[m]: str(m + 1) for m in range(max(0, n - 2), min(len(paths), n + 3))}
                pager = near if style.split == "page" else dict.fromkeys(paths[n + 1 : n + 2], "Next »")
                self.write(
                    path,
                    style.door,
                    self.listing(self.people[8 * n : 8 * n + 8])
                    + " ".join(self.link(*pair) for pair in pager.items()),
                )
            return
        section_of = {
            "role": lambda p: p.role,
            "letter": lambda p: p.filed[0].upper(),
            "group": lambda p: p.field,
        }[style.split]
        sections = {label: door + self.path(label)[1:] for label in sorted(set(map(section_of, self.people)))}
        self.write(door, style.door, " | ".join(self.link(url, label) for label, url in sections.items()))
        for label, url in sections.items():
            members = self.listing([person for person in self.people if section_of(person) == label])
            if style.split == "group":
                self.write(url, label, f"<h1>{label}</h1><p>{self.link(url + 'members', 'Members')}")
                url += "members"
            self.write(url, label, f"<h1>{label}</h1>{members}")

    def write_mentions(self):
        """News, courses and papers, which name people and seldom link to them."""
        sections = {"News": "{name} wins a prize", "Courses": "{field} {n} ({name})", "Publications": "On {field}, by {name}",
                    "Events": "Seminar: {name}", "Admissions": "Question {n}"}  # fmt: skip
        links = {section: [] for section in sections}
        for n in range(PAGES - len(self.pages) - len(sections) - 1):
            section, person = self.random.choice(list(sections)), self.random.choice(self.people)
            title = sections[section].format(name=person.name, field=person.field, n=n)
            path = f"{self.path(section)}{n}-{ascii_of(title).replace(' ', '-').replace(':', '')}"
            named = (
                self.link(person.entry, person.name)
                if person.linked and self.random.random() < 0.1
                else escape(person.name)
            )
            self.write(path, title, f"<h1>{escape(title)}</h1><p>With {named}. Email the office for more.")
            if section == "Courses" and len(links[section]) < 20:
                self.pages[path] += "".join(self.taught[len(links[section]) :: 20])
            links[section].append(f"<li>{self.link(path, title)}")
        for section, items in links.items():
            self.write(self.path(section), section, f"<h1>{section}</h1><ul>{''.join(items)}</ul>")
        self.write(
            "/",
            "Department of Sciences",
            f"<h1>Department of Sciences</h1><ul>{''.join(links['News'][:8] + links['Events'][:5])}</ul>",
        )

    def answer(self, seen):
        """A route for `support.Server`."""
        page = self.pages.get(seen.target)
        return page or (404, {}, b"")
