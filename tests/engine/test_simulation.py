"""A fish is right or says that it is not, through random histories. tests/soak/histories.py runs thousands."""

from types import SimpleNamespace

import pytest
from simulation.history import parsed, replay, surroundings, written
from simulation.machine import simulate
from simulation.shrinking import claim_of

from ifish_lang import Fish
from ifish_lang.engine.record import absence

pytestmark = pytest.mark.files


def broken_invariants(server):
    outcomes = simulate(server, histories=20, seed=1)
    return {claim_of(error).partition(":")[0] for _, error in outcomes if error}


def test_the_invariants_hold_in_random_histories(server):
    outcomes = simulate(server, histories=60, seed=1)
    failures = [f"--replay '{written(steps)}'\n{error!r}" for steps, error in outcomes if error]
    assert not failures, "\n".join(failures)
    assert len(outcomes) == 60
    assert all(parsed(written(steps)) == steps for steps, _ in outcomes)


RARE_HISTORIES = {
    "the read of a new request is cut short, and an edit follows": """[
        Shape(paging="page", rows=4, page_size=4), Run(refresh=False),
        Run(changes=(Change("append", rows=30),), edit="request", budget=3), Run(edit="selectors", refresh=False)]""",
    "a list of one row grows after its repair": """[
        Shape(media="html", rows=1), Run(refresh=False), Redesign("rows"), Run(edit="repair"),
        Run(changes=(Change("append"),))]""",
    "a new request empties a list of two rows": """[
        Shape(rows=2, child="batch"), Run(refresh=False),
        Run(changes=(Change("truncate", at=2, rows=30), Change("delete", at=10)), edit="request")]""",
    "a field is renamed while a mended list is still doubted": """[
        Shape(media="html", paging="page", rows=7), Run(refresh=False), Run(changes=(Change("append", at=9),),
        edit="selectors"), Run(edit="selectors", fault=Fault("no link", target="detail", at=9)), Redesign("rows",
        changes=(Change("delete", at=9, rows=5), Change("delete", at=3))), Run(edit="by hand"), Redesign("field")]""",
    "a list of one row is repaired": """[
        Shape(media="html", paging="next", rows=1, page_size=5, total="body", child="batch"), Run(refresh=False),
        Redesign("link"), Run(edit="by hand"), Redesign("rows", changes=(Change("prepend", at=8, rows=3),
        Change("stock", at=9, rows=5))), Run(changes=(Change("delete", at=1),), edit="selectors", budget=3),
        Redesign("rows"), Run(edit="repair")]""",
    "a list of one row grows during its redesign": """[
        Shape(paging="cursor", rows=1, past_the_end="404", child="batch"), Run(refresh=False),
        Redesign("rows", changes=(Change("append", at=3, rows=3),)), Run(edit="repair")]""",
    "the pages become larger": """[
        Shape(media="html", paging="offset", rows=2, page_size=4, past_the_end="404"), Run(refresh=False),
        Run(changes=(Change("price", at=9, rows=3), Change("prepend", at=11, rows=30)), edit="selectors",
        fault=Fault("a row short")), Run(changes=(Change("price", at=2),), fault=Fault("503", at=2, once=True)),
        Redesign("link")]""",
    "a loss is confirmed during a later edit": """[
        Shape(paging="next", rows=13, total="header", login=True), Run(refresh=False),
        Run(changes=(Change("truncate", at=2), Change("prepend", at=2)), edit="request", fault=Fault("other media",
        at=11, once=True)), Run(changes=(Change("prepend", at=7), Change("truncate", at=11, rows=9)),
        edit="selectors"), Run(edit="selectors", refresh=False)]""",
    "a new request that finds nothing is cut short": """[
        Shape(paging="page", rows=20, page_size=5, past_the_end="404", login=True, child="batch"),
        Run(refresh=False), Redesign("link", changes=(Change("stock", at=9, rows=9), Change("turn over", at=1,
        rows=9))), Run(edit="repair"), Run(changes=(Change("delete", rows=30), Change("truncate", at=8)),
        edit="request", refresh=False, budget=5), Run(changes=(Change("delete", at=3, rows=9), Change("turn over",
        at=7, rows=9)), edit="selectors", refresh=False)]""",
    "a list empties whose selector names a part of each row": """[
        Shape(media="html", paging="offset", rows=5, past_the_end="404"), Run(refresh=False, fault=Fault("repeated",
        at=4, once=True)), Redesign("rows"), Redesign("link", changes=(Change("delete", at=9, rows=30),)),
        Run(edit="repair", refresh=False), Redesign("rows", changes=(Change("delete", at=4, rows=30),)),
        Run(edit="repair")]""",
    "an edit of both selectors and request finds nothing": """[
        Shape(media="html", rows=8, page_size=4, past_the_end="404", login=True), Run(refresh=False),
        Redesign("rows", changes=(Change("price", at=2), Change("turn over", at=10))),
        Run(edit="repair", refresh=False), Redesign("rows", changes=(Change("turn over", at=10),)),
        Run(changes=(Change("turn over", at=6, rows=2),), edit="request")]""",
    "a list turns over before it was ever read whole": """[
        Shape(paging="page", page_size=4), Run(refresh=False, budget=2), Run(fault=Fault("bare []", at=3, once=True)),
        Run(changes=(Change("truncate", at=8), Change("turn over", at=7, rows=5)))]""",
    "a row came twice in the read before": """[
        Shape(paging="page", rows=10, page_size=5), Run(refresh=False), Run(meanwhile=(1, Change("prepend"))),
        Run(changes=(Change("delete", at=8, rows=9), Change("turn over", at=9)))]""",
    "an edit interrupts a refresh": """[
        Shape(paging="offset", rows=5), Run(refresh=False), Run(changes=(Change("append", rows=30),), budget=4),
        Run(edit="selectors", refresh=False, budget=2), Run(refresh=False)]""",
    "the read of a new request fails, and the next one loses its link": """[
        Shape(paging="cursor", rows=7, page_size=5, total="body", past_the_end="404", login=True),
        Run(refresh=False), Run(changes=(Change("prepend", rows=3), Change("stock", at=8)), edit="request",
        refresh=False, fault=Fault("cut off", target="detail", at=5)), Run(changes=(Change("delete", at=8,
        rows=30), Change("prepend", at=2)), edit="request", fault=Fault("link renamed", target="detail")),
        Run(changes=(Change("stock", at=4, rows=5),), edit="request", fault=Fault("link renamed",
        target="detail", once=True))]""",
    "a repeated row hides a missing one from the total": """[
        Shape(media="html", paging="offset", rows=8, page_size=5, total="header"), Run(refresh=False),
        Run(fault=Fault("rows renamed", target="detail")), Run(fault=Fault("a row short", target="detail",
        at=8))]""",
    "a repair meets the fault of an earlier request": """[
        Shape(paging="page", rows=20, total="body"), Run(refresh=False), Run(changes=(Change("stock", rows=3),),
        edit="selectors"), Run(changes=(Change("truncate", at=8, rows=3),), fault=Fault("field renamed",
        target="detail", once=True), meanwhile=(4, Change("turn over", at=7))), Run(changes=(Change("price",
        at=6, rows=9), Change("truncate", at=5, rows=30)), edit="request", refresh=False, fault=Fault("to home",
        target="detail")), Redesign("rows"), Run(edit="repair")]""",
    "a list gets its second page during a redesign": """[
        Shape(paging="cursor", rows=20, page_size=4, total="body", past_the_end="404", child="row", every=True),
        Run(refresh=False), Run(changes=(Change("append", at=3, rows=5), Change("price", at=9, rows=5)),
        edit="request"), Run(changes=(Change("truncate", at=7, rows=30), Change("price", at=7, rows=5)),
        fault=Fault("503", once=True), kill_at=3), Run(refresh=False), Run(changes=(Change("price", at=4,
        rows=30), Change("append", at=8, rows=3)), fault=Fault("null", at=7), kill_at=1), Run(refresh=False),
        Redesign("link", changes=(Change("append", at=11, rows=5),))]""",
    "new rows push the old ones beyond a page that is null": """[
        Shape(paging="page", rows=13, page_size=4), Run(refresh=False), Run(fault=Fault("500", target="detail",
        at=9)), Run(changes=(Change("prepend", at=11, rows=9),), fault=Fault("404", once=True), meanwhile=(1,
        Change("append", at=10, rows=2))), Run(changes=(Change("price", at=4), Change("append", at=8, rows=5)),
        fault=Fault("null rows", at=3))]""",
    "one fault follows another on a page of one row": """[
        Shape(paging="next", rows=6, page_size=4, total="header", login=True, child="id", every=True),
        Run(refresh=False), Run(edit="request", kill_at=6), Run(edit="selectors", refresh=False,
        fault=Fault("bare []", target="detail")), Run(changes=(Change("stock", at=1), Change("price", at=7,
        rows=30)), fault=Fault("null rows", target="detail", at=7, once=True))]""",
}


@pytest.mark.soak
@pytest.mark.parametrize("name", RARE_HISTORIES)
def test_the_invariants_hold_in_rare_histories(server, name):
    trace = []
    with surroundings():
        replay(server, parsed(RARE_HISTORIES[name]), trace)
    assert "complete" in trace[-2]


@pytest.mark.soak
def test_the_simulation_fails_if_every_reply_is_believed(server, monkeypatch):
    monkeypatch.setattr(absence, "judge", lambda _: absence.Verdict())
    assert "2" in broken_invariants(server)


@pytest.mark.soak
def test_the_simulation_fails_if_every_type_is_called_complete(server, monkeypatch):
    monkeypatch.setattr(Fish, "completeness", lambda *_: SimpleNamespace(complete=True, reasons=[]))
    assert "1" in broken_invariants(server)
