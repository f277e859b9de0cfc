"""Searches for one person's home page: it decides which URL to try next, and which pages seem to be it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from ....plugin.rules import markup, urls
from . import cues
from .evidence import (
    OF_COURSES,
    ON_A_TOPIC,
    Reading,
    Sign,
    belief,
    could_be_profile,
    general_lead,
    is_network,
    is_own_site,
    letter_fit,
    personal_lead,
    read_for,
    says_home,
    total,
    url_fit,
)
from .names import FAMILIAR, INITIAL, Name
from .outline import Outline, Pointer
from .site_habits import Habits, owner_of, parts_of, shape_of, turns_page, words_in
from .spelling import keys_of

if TYPE_CHECKING:
    from .exploring import Explorer

CONVINCING = 0.72
_WORTH_LISTING = 0.2
# These are the least weights of the leads that are followed.
_WORTH_TRYING = 0.01  # A lead needs this weight in any case.
_STRONG = 0.62  # A lead needs this weight once a page is found.
_A_LIST = 0.54  # A lead needs this weight while a namesake is possible.
_DECAY = 0.88  # It applies for each page of a section that listed nobody new.
_A_DIRECTORY = 12  # Until so many people are known, the directory is still to be found.
_EXPLORING_FROM = 6  # Exploring may begin when so many pages are read.
_WEAK = 0.4  # Exploring begins when the best lead is weaker than this.
_BY_SCORER = 0.15  # The link scorer moves a weak lead so far.
_NO_PAGE = re.compile(
    r"\.(pdf|ps|gz|zip|jpe?g|png|gif|svg|bib|ics|vcf|docx?|pptx?|mp[34]|css|js|xml|rss)$", re.I
)
_MAIL = re.compile(r"(?<![\w.-])([\w.-]{2,40})@\w")
_INDEX = re.compile(r"/(index\.\w+)?$")


class Lead(NamedTuple):
    weight: float
    url: str
    source: str  # It is the page that suggests it.
    reason: str


class Candidate(NamedTuple):
    belief: float
    url: str
    reason: str


def site_of(url: str) -> str:
    return urlsplit(url).netloc.removeprefix("www.")


def _spelling(url: str) -> str:
    return re.sub("(?i)%7e", "~", _INDEX.sub("", url))


class Survey:
    """Holds the pages read so far, whoever is looked for."""

    def __init__(self, starts: Collection[str]) -> None:
        self.sites = set(map(site_of, starts))
        self.pages: dict[str, Outline] = {}
        self.listed: dict[str, int] = {}  # It counts how many people each page links to.
        self.newcomers: dict[str, int] = {}  # It counts those of them that no earlier page links to.
        self.landings: dict[str, str] = {}  # It says where redirects have led.
        self.framed_by: dict[str, str] = {}
        self.habits = Habits()
        self.barren: Counter[str] = Counter()
        self._lists: set[str] = set()  # URLs that the sites offer as lists of people
        self._spellings: dict[str, str] = {}  # It has the first page read, by its URL without `/index.html`.
        self._menu: set[tuple[str, str]] = set()  # These are the first page's links.

    def add(self, page: Outline) -> None:
        own = [link for link in page.links if link[:2] not in self._menu]
        if not self.pages:
            self._menu = {link[:2] for link in page.links}
        self.pages[page.url] = page
        self._spellings.setdefault(_spelling(page.url), page.url)
        outermost = self.framed_by.get(page.url, page.url)
        self.framed_by.update((link.url, outermost) for link in own if link.is_frame)
        known = len(self.habits.people)
        self.listed[page.url] = self.habits.learn(page._replace(links=own))
        self.newcomers[page.url] = len(self.habits.people) - known
        lists_before = len(self._lists)
        if page.url in self._lists:
            self.include(page.url)
        if self.covers(page.url):
            self._lists.update(link.url for link in page.links if keys_of(link.label) & cues.PEOPLE)
        self.barren[shape_of(page.url)] += not self.newcomers[page.url] and len(self._lists) == lists_before

    @cached_property
    def explorer(self) -> Explorer:
        from .exploring import Explorer  # It is slow to import, and most searches end without it.

        return Explorer()

    def page_at(self, url: str) -> str:
        """Returns the one URL under which its page is known."""
        url = self.landings.get(url, url)
        return self._spellings.get(_spelling(url), url)

    def include(self, url: str) -> None:
        self.sites.add(site_of(url))

    def covers(self, url: str) -> bool:
        site = site_of(url)
        return url in self._lists or any(site == own or site.endswith(f".{own}") for own in self.sites)


class Search:
    def __init__(self, name: Name, survey: Survey) -> None:
        self.name = name
        self._survey = survey
        self._readings: dict[str, Reading] = {}
        self._personal: dict[str, Lead] = {}
        self._general: dict[str, Lead] = {}
        self._offered: dict[str, set[str]] = defaultdict(
            set
        )  # Each is a URL, and the person's pages that call it home.
        self._listed_as_home: set[str] = set()
        self._mail_names: set[str] = set()
        # These are the link scorer's, at so many pages.
        self._standings: tuple[int, Mapping[str, float]] = (0, {})
        self._linked: dict[str, float] = {}  # It says how strongly other pages tie a URL to the name.
        self._frames: dict[str, str] = {}  # It has each frame that was read, and the page that shows it.

    def _catch_up(self) -> None:
        for page in list(self._survey.pages.values())[len(self._readings) :]:
            reading = self._readings[page.url] = read_for(self.name, page)
            # Without a site to search, a page that mentions the person shows where to look.
            explored = self._survey.covers(page.url) or (not self._survey.sites and bool(reading.signs))
            for link in page.links:
                if not _NO_PAGE.search(urlsplit(link.url).path):
                    self._note_personal(page, reading, link)
                    if explored and (site_of(link.url) == site_of(page.url) or self._survey.covers(link.url)):
                        _keep(self._general, page, link, self._general_lead(page, link))
            for line in {*page.text.split("\n"), *(link.record for link in page.links)}:
                if len(logins := _MAIL.findall(line)) == 1 and self.name.mention(line).strength >= INITIAL:
                    self._mail_names.add(logins[0].lower())
            if reading.signs and url_fit(self.name, page.url)[1] >= INITIAL:
                folder = urls.resolve(".." if page.url.endswith("/") else ".", page.url) or page.url
                _keep(self._personal, page, Pointer(folder, ""), Sign(0.7, "the folder above their page"))

    def _note_personal(self, page: Outline, reading: Reading, link: Pointer) -> None:
        sign = personal_lead(self.name, link)
        if reading.identity < INITIAL:
            if (
                reading.identity < 0.4
                and "URL" in sign.reason
                and max(url_fit(self.name, page.url)) >= INITIAL
            ):
                return  # Within a namesake's site every URL has the name.
            if sign.weight >= 0.7 and "URL" not in sign.reason:
                self._linked[link.url] = max(self._linked.get(link.url, 0), sign.weight)
                if says_home(self.name, link):
                    self._listed_as_home.add(link.url)
        elif self._offers_as_home(page, link):
            sign = Sign(0.92, "their page offers it as their site")
            self._offered[link.url].add(page.url)
        if sign.weight > 0.1:
            _keep(self._personal, page, link, sign)

    def _offers_as_home(self, page: Outline, link: Pointer) -> bool:
        """Judges whether a link on one of the person's own pages is offered as their home page."""
        elsewhere = site_of(link.url) != site_of(page.url)
        label = keys_of(link.label)
        independent = self._is_independent(page.url)
        here = parts_of(page.url)
        below = not elsewhere and parts_of(link.url)[: len(here)] == here
        if label & cues.FORMER or is_network(link.url) or (independent and below):
            return False
        if says_home(self.name, link):  # A link to the front page is the department's menu.
            return elsewhere or len(parts_of(link.url)) > 1
        if independent or below:
            return False
        named = self.name.mention(link.label)
        if is_own_site(self.name, link.url) and url_fit(self.name, link.url)[0] >= INITIAL:
            return bool(named.strength) or not owner_of(link)
        plain = bool(label) and label <= cues.ABOUT | self.name.keys
        if elsewhere:
            return plain
        leaves_list = words_in(page.url) & cues.PEOPLE and not words_in(link.url) & (
            cues.PEOPLE | cues.MENTIONS
        )
        return bool(
            plain and leaves_list and len(parts_of(link.url)) > 1 and (named.strength or "page" in label)
        )

    def _is_independent(self, url: str) -> bool:
        """Tells whether the page is the person's own, unlike a profile that the department keeps."""
        return is_own_site(self.name, url) or bool(self._survey.sites and not self._survey.covers(url))

    def _general_lead(self, page: Outline, link: Pointer) -> Sign:
        here = words_in(page.url)
        there = words_in(link.url)
        about = here | keys_of(re.split(r"\||\s[-–—]\s", page.title or "")[0])
        listing = self._survey.listed[page.url] >= 3
        of_people = about & (cues.PEOPLE | cues.ROLES) or there & cues.PEOPLE
        if link.is_frame:
            return Sign(0.2 if "/~" in page.url else 0.5, "a frame of the page")
        fit = letter_fit(self.name, link.label)
        if fit is not None and (listing or of_people or fit):
            return Sign(0.61, "its letter fits the surname") if fit else Sign(0.03, "another letter")
        paged = listing or (of_people and not keys_of(link.label) & cues.ABOUT)
        if paged and turns_page(link) and not about & cues.MENTIONS:
            unordered = 0.55 if of_people else 0.3
            return Sign(0.25 if self._survey.habits.is_in_order(link.url) else unordered, "the list goes on")
        sign = general_lead(link)
        section = parts_of(page.url)
        if about & cues.COURSES and (there & cues.COURSES or re.search(r"\d\d", link.label)):
            return max(sign, Sign(0.3, OF_COURSES))
        if there & cues.MENTIONS or not about & (cues.PEOPLE | cues.GROUPS):
            return sign
        if len(section) <= 2 and parts_of(link.url)[:2] == section and not (listing and owner_of(link)):
            return max(sign, Sign(0.45 if about & cues.PEOPLE else 0.38, "it may list some of the people"))
        if listing and about & cues.ADVISORS and owner_of(link):
            return Sign(0.33, "a professor's page may list students")
        if listing or len(section) <= 2:
            return max(sign, Sign(0.3, "it may list people, or show how their URLs are made"))
        return sign

    def candidates(self) -> list[Candidate]:
        """Returns the candidates, the best first."""
        self._catch_up()
        self._read_frames()
        signs = {
            url: list(reading.signs)
            for url, reading in self._readings.items()
            if reading.signs and url not in self._frames and self._survey.page_at(url) == url
        }
        self._credit_links(signs)
        self._credit_offers(signs)
        found = [
            Candidate(belief(own), url, ", ".join(s.reason for s in own if s.reason) or "name in the text")
            for url, own in signs.items()
        ]
        return sorted((candidate for candidate in found if candidate.belief >= _WORTH_LISTING), reverse=True)

    def _read_frames(self) -> None:
        """Lets a page of frames say what the best of them says."""
        survey = self._survey
        for url, outer in survey.framed_by.items():
            frame = survey.pages.get(survey.page_at(url))
            if frame and frame.url != outer and frame.url not in self._frames:
                self._frames[frame.url] = outer
                title = survey.pages[outer].title
                title = title if self.name.mention(title or "").strength else frame.title
                both = self._readings[outer], read_for(self.name, frame._replace(url=outer, title=title))
                self._readings[outer] = max(both, key=lambda one: (one.identity, total(one.signs)))

    def _credit_links(self, signs: dict[str, list[Sign]]) -> None:
        survey = self._survey
        for url, weight in {survey.page_at(url): w for url, w in self._linked.items()}.items():
            if url not in self._readings:
                continue
            if url in signs:  # What looked like a topic is the site's name, or their field.
                signs[url] = [sign for sign in signs[url] if sign.reason != ON_A_TOPIC]
            # The link has to speak for a page that hardly says whose it is.
            mute = self._readings[url].identity < INITIAL and not words_in(url) & cues.MENTIONS
            doubted = url not in signs or _is_doubted(signs[url])
            if not doubted and survey.listed[url] < 3 and could_be_profile(self.name, survey.pages[url]):
                signs[url].append(Sign(max(0.6, 1.4 - total(signs[url])), "linked by name"))
            elif mute and weight >= 0.88 and survey.listed[url] < 3:
                own = signs.setdefault(url, [])
                own.append(Sign(max(0.6, 0.8 - total(own)), "linked by name"))
            elif url in signs:
                signs[url].append(Sign(0.6, "linked by name"))
        for url in {survey.page_at(url) for url in self._listed_as_home} & signs.keys():
            signs[url].append(Sign(1.5, "listed as their home page"))

    def _credit_offers(self, signs: dict[str, list[Sign]]) -> None:
        """Ranks a page that leads on to the person's site under that site."""
        offers = {
            (source, target)
            for url, sources in self._offered.items()
            for page in sources
            if (source := self._survey.page_at(self._frames.get(page, page))) in signs
            if (target := self._survey.page_at(url)) in signs and target != source
            if self._readings[target].identity >= 0.4 or is_own_site(self.name, target)
        }
        needed: dict[str, float] = {}
        for source, target in sorted(offers):
            mutual = (target, source) in offers
            if mutual and self._is_independent(target) <= self._is_independent(source):
                continue
            doubted = _is_doubted(self._readings[target].signs)
            gap = 0.0 if doubted else total(signs[source]) - total(signs[target])
            needed[target] = max(needed.get(target, 0.6), gap + 0.1)
        for source in {source for source, target in offers if target in needed} - needed.keys():
            signs[source].append(Sign(-0.5, "but it leads on to their site"))
        for target, weight in needed.items():
            signs[target].append(Sign(weight, "another of their pages calls it home"))

    def leads(self, tried: set[str]) -> list[Lead]:
        """Returns what is still worth a request, the best first."""
        best = next(iter(self.candidates()), None)
        least = _WORTH_TRYING
        has_site = False
        if best and best.belief >= CONVINCING:
            least = _STRONG if self._readings[best.url].identity > 0.95 else _A_LIST
            has_site = self._is_independent(best.url)
        survey = self._survey
        leads = [
            *self._inferred(tried, least > _WORTH_TRYING and not has_site),
            *(
                lead._replace(weight=lead.weight * self._patience_with(lead))
                if lead.weight < _A_LIST
                else lead
                for lead in (*self._personal.values(), *self._general.values())
                if lead.weight >= least
            ),
        ]
        fresh = [
            lead
            for lead in leads
            if lead.weight >= least and lead.url not in tried and survey.page_at(lead.url) not in survey.pages
        ]
        if len(survey.pages) >= _EXPLORING_FROM and max((lead.weight for lead in fresh), default=1) < _WEAK:
            fresh = self._reweighed(fresh)
        return sorted(fresh, key=lambda lead: -lead.weight)

    def _patience_with(self, lead: Lead) -> float:
        survey = self._survey
        is_early = lead.reason.startswith(OF_COURSES) and len(survey.habits.people) < _A_DIRECTORY
        return (0.5 if is_early else 1) * _DECAY ** survey.barren[shape_of(lead.url)]

    def _reweighed(self, leads: list[Lead]) -> list[Lead]:
        survey = self._survey
        if self._standings[0] != len(survey.pages):
            relevance = [
                0.95 if self._readings[url].signs else 0.8 * count / (count + 1)
                for url, count in survey.newcomers.items()
            ]
            pages = list(survey.pages.values())
            candidates = [lead.url for lead in leads]
            self._standings = len(pages), survey.explorer.standings(pages, relevance, candidates)
        standings = self._standings[1]
        return [
            lead._replace(weight=lead.weight + _BY_SCORER * (standings.get(lead.url, 0.5) - 0.5))
            for lead in leads
        ]

    def _logins(self, failed: Collection[str]) -> set[str]:
        """Returns the logins in the person's mail addresses, in dead links to them, and in the folders of pages about
        them.
        """
        dead = (url for url in self._linked if url in failed)
        about = (
            url
            for url, read in self._readings.items()
            if read.signs and url_fit(self.name, url)[1] >= INITIAL
        )
        return self._mail_names | set(
            filter(None, map(self._survey.habits.guesser.login_in, (*dead, *about)))
        )

    def _inferred(self, tried: set[str], only_a_profile: bool) -> Iterator[Lead]:
        survey = self._survey
        habits = self._survey.habits
        theirs = {survey.page_at(lead.url) for lead in self._personal.values() if lead.weight >= 0.5}
        for url, outer in survey.framed_by.items():
            reading = self._readings[outer]
            if reading.identity < FAMILIAR and (
                reading.signs or outer in theirs or url_fit(self.name, outer)[0]
            ):
                yield Lead(0.9, url, outer, "a frame of what may be their page")
        for url, source in habits.pages_for(self.name, tried):
            yield Lead(0.605, url, source, "the list's order puts the surname here")
        failed = {url for url in tried if survey.page_at(url) not in survey.pages}
        for chance, url, source, reason in habits.guesser.guesses(
            self.name, self._logins(failed), tried, failed
        ):
            is_strong = only_a_profile and chance > 0.6 and is_own_site(self.name, url)
            yield Lead(
                _STRONG if is_strong else 0.53 * chance**0.13, urls.resolve(url) or url, source, reason
            )
        for start in list(self._survey.pages)[:1] if self._survey.sites and not only_a_profile else ():
            for pattern in ("{g}{surname}", "{surname}"):
                if usual := urls.resolve(f"/~{next(iter(self.name.handles(pattern)))}/", start):
                    yield Lead(0.19, usual, start, "a guess, from a common habit")


def _is_doubted(signs: list[Sign]) -> bool:
    return any(sign.weight < 0 and sign.reason for sign in signs)


def _keep(leads: dict[str, Lead], page: Outline, link: Pointer, sign: Sign) -> None:
    if link.url not in leads or sign.weight > leads[link.url].weight:
        reason = f"{sign.reason}: {markup.fold(link.label)[:80]}" if link.label else sign.reason
        leads[link.url] = Lead(sign.weight, link.url, page.url, reason)
