"""Which rows a fish may lack although it calls their type complete.

Some lies cannot be told from the truth, and docs/guides/completeness.md says which replies are believed. Only those excuse a row.
"""

from dataclasses import dataclass, field

from .faults import Sign


def has_shrunk(before, now):
    return before - now >= 3 and 5 * (before - now) > before


@dataclass
class Belief:
    """The list as the fish had it when it last called it complete, and what it has met since."""

    ids: frozenset = frozenset()
    is_true: bool = (
        False  # Nothing disturbed that read, so its total agreed and its pages were the real ones.
    )
    upsets: int = 0  # These are the well-formed lies, and the changes between two pages.
    short_runs: int = 0


@dataclass
class Reading:
    """One pass over the source. It spans several runs if they are cut short."""

    snapshots: list  # A row may show the value that it has in any of these.
    lies: list = field(default_factory=list)
    served: set = field(default_factory=set)
    served_lately: set = field(default_factory=set)  # These came since a refresh was last asked for.
    has_moved: bool = False
    is_new_request: bool = False  # The user has edited the request, which may rightly give fewer rows.
    excused: dict = field(default_factory=lambda: {"item": set(), "detail": set()})
    may_be_null: set = field(default_factory=set)  # These details may lack their field.

    @property
    def is_calm(self):
        return not (self.lies or self.has_moved)


class Excuses:
    def __init__(self, shape):
        self._shape = shape
        self.belief = Belief()
        self._emptied = set()  # An earlier run has found these details empty, and they are still in doubt.

    def note(self, reading, visit, live, known, view):
        """Adds the rows that this run excuses to the reading. `known` has what the fish showed before the run."""
        items = known["item"].keys()
        self._count_doubts(visit, live, items)
        lacking = self._of_list(reading, live, items) - view.rows["item"].keys()
        if not view.is_complete("item"):
            lacking &= items  # The others may still come.
        reading.excused["item"] |= lacking
        if self._shape.child:
            reading.excused["detail"] |= lacking
            self._note_details(reading, known["detail"])
            self._note_second_reads(reading, visit, view)

    def _count_doubts(self, visit, live, known):
        belief = self.belief
        lies = self._plausible(visit.lies, live)
        most = max(len(belief.ids), len(known))
        belief.upsets += len(lies) + len(visit.snapshots)
        if visit.pages and (lies or has_shrunk(most, len(live))):
            belief.short_runs += 1

    def _of_list(self, reading, live, known):
        belief = self.belief
        lies = self._plausible(reading.lies, live, reading.is_new_request)
        if not (lies or reading.has_moved):
            return set()
        hidden = live - reading.served_lately
        if reading.has_moved:  # A row that one pass had may be the one that a lie hides from the next.
            hidden |= {id for lie in lies for id in lie.ids}
        is_one_page = any(lie.start == 0 for lie in lies)
        is_confirmed = is_one_page or belief.upsets >= 2
        is_small = not has_shrunk(min(len(belief.ids), len(known)), len(reading.served))
        if is_small and is_confirmed:
            return hidden
        if lies and (belief.short_runs >= 2 or (reading.is_new_request and reading.served)):
            return hidden
        return hidden - known  # Nothing makes a fish miss a row that it has never seen.

    def _plausible(self, lies, live, is_new_request=False):
        return [lie for lie in lies if lie.type == "item" and not self._is_evident(lie, live, is_new_request)]

    def _is_evident(self, lie, live, is_new_request):
        shape, belief = self._shape, self.belief
        had_page = lie.start < len(belief.ids)
        had_next_page = belief.is_true and lie.start + shape.page_size < len(belief.ids)
        if lie.sign is Sign.ERROR:
            return True
        if lie.kind == "404" and lie.start > 0 and shape.is_counted:
            return had_next_page and lie.start + shape.page_size < len(live)  # Else the list may end here.
        if lie.kind == "404" and lie.start > 0:
            return True
        if lie.sign is Sign.BROKEN and had_page:
            return True
        if lie.keeps_total and belief.is_true and belief.ids:
            return True
        if is_new_request and not shape.is_counted:
            return False  # The old link leads into the list of the old request.
        has_same_cursors = shape.paging != "cursor" or belief.ids == live
        return lie.loses_link and had_next_page and has_same_cursors

    def _note_details(self, reading, shown):
        """Each detail is a list of one row, so a well-formed reply without it is believed."""
        known = shown.keys()
        had_field = {id for id, row in shown.items() if row.get("stock") is not None}
        lies = [lie for lie in reading.lies if lie.type == "detail"]
        missing = {id for lie in lies if lie.kind == "404" and len(lie.ids) == 1 for id in lie.ids} & known
        is_minority = len(known) < 3 or 2 * len(missing) <= len(known)
        for lie in lies:
            if lie.kind == "field renamed":
                reading.may_be_null |= lie.ids - had_field
            elif lie.sign is Sign.NONE or (lie.kind == "404" and is_minority):
                reading.excused["detail"] |= lie.ids
            elif lie.sign is Sign.BROKEN:
                reading.excused["detail"] |= lie.ids - known

    def _note_second_reads(self, reading, visit, view):
        """Null in place of a record counts as shrinking, so it is believed if an earlier run found none either."""
        lies = [lie for lie in visit.lies if lie.type == "detail"]
        nulls = {id for lie in lies if lie.kind in ("null", "null rows") for id in lie.ids}
        reading.excused["detail"] |= nulls & self._emptied
        self._emptied |= nulls | {id for lie in lies if lie.sign is Sign.NONE for id in lie.ids}
        if view.is_complete("detail"):
            self._emptied.clear()
