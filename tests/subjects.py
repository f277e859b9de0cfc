"""A made-up web on several subjects, whose pages link to their own subject more often than to any other."""

import random

from support import redirect

WORDS = {
    "birds": "heron falcon sparrow feather nest wing beak migration plumage egg songbird perch flock warbler",
    "boats": "hull sail anchor harbour mast keel rudder cargo ferry crew deck voyage yacht dock",
    "bread": "flour yeast dough oven crust loaf knead rye bakery sourdough starter crumb wheat baguette",
    "music": "violin chord melody tempo sonata choir piano rhythm opera scale concert flute harmony tune",
}
GENERAL = "year people place history large small common early known world group water work life"


class Subjects:
    """Each subject of `words` has `size` pages. A page's title and anchors tell its subject, and its URL does not.

    general: the words that all subjects share.
    mix: how many words of a page are its subject's, and how many are general. By default 60 are drawn from both.
    named: only the URL tells it, as in `birds/0`. Three links of four then stay within the subject.
    menu: the links stand in a <nav>, with one more that is dead.
    dress: gives the markup that a page starts with, from its subject and number.
    via: the links have this ending, and redirect to the pages.
    """

    def __init__(
        self,
        server,
        words=WORDS,
        size=25,
        *,
        general=GENERAL,
        mix=None,
        named=False,
        menu=False,
        dress=None,
        via="",
    ):
        self.server, self.words, self._chance = server, words, random.Random(1)
        self._general, self._mix, self._menu, self._dress, self._via = general, mix, menu, dress, via
        if named:
            paths = [f"{subject}/{number}" for number in range(size) for subject in words]
        else:
            paths = self._chance.sample(range(1000, 9999), len(words) * size)
        self.urls = {subject: list(map(self.url, paths[i :: len(words)])) for i, subject in enumerate(words)}
        self.subject_of = {url: subject for subject, urls in self.urls.items() for url in urls}
        self._titles = {} if named else {url: self._title(s) for url, s in self.subject_of.items()}
        for subject, own in self.urls.items():
            for number, url in enumerate(own):
                targets = (self._neighbours if named else self._scattered)(own, number)
                self.add(self.path(url), subject, map(self.path, targets), number=number)

    def _title(self, subject):
        return " ".join(self._chance.sample(self.words[subject].split(), 2))

    def _neighbours(self, own, number):
        stray = self._chance.choice(self._chance.choice(list(self.urls.values())))
        return [*(own[(number + step) % len(own)] for step in (1, 2, 5)), stray]

    def _scattered(self, own, number):
        chance = self._chance
        targets = [own[number - 1], *chance.sample(own, 2), *chance.sample(sorted(self.subject_of), 6)]
        chance.shuffle(targets)
        return targets

    def _text(self, subject):
        chance, own, general = self._chance, self.words[subject].split(), self._general.split()
        if not self._mix:
            return chance.choices(own + general, k=60)
        words = chance.choices(own, k=self._mix[0]) + chance.choices(general, k=self._mix[1])
        chance.shuffle(words)
        return words

    def add(self, path, subject, links=(), more="", number=None):
        """Serves a page in the words of the subject, and `more`, that links to the paths in `links`."""
        url, titles = self.url(path), self._titles
        text = " ".join(self._text(subject))
        items = "".join(
            f"<li><a href='{to}{self._via}'>{titles.get(to, 'more')}</a>" for to in map(self.url, links)
        )
        listed = f"<nav>{items}<a href=/gone/{path}>x</a></nav>" if self._menu else f"<ul>{items}</ul>"
        head = self._dress(subject, number) if self._dress else ""
        self.server[f"/{path}"] = f"{head}<title>{titles.get(url, 'Page')}</title><p>{text} {more}{listed}"
        if self._via:
            self.server[f"/{path}{self._via}"] = redirect(url)

    def url(self, path):
        return f"{self.server.url}/{path}"

    def path(self, url):
        return url.removeprefix(f"{self.server.url}/")

    def all_of(self, subject):
        return set(map(self.path, self.urls[subject]))

    def examples(self, subject):
        return self.urls[subject][0:9:4]

    def seeds(self, type, subject, count=3):
        return [f"--seed={type}={url}" for url in self.urls[subject][:count]]

    def share(self, subject, pages):
        """Of URLs, or of records that have one."""
        urls = [page if isinstance(page, str) else page["url"] for page in pages]
        return sum(self.subject_of[url] == subject for url in urls) / len(urls)
