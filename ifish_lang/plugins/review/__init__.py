"""Adds literature reviews, with citation files, screening and the PRISMA counts."""

import os

from ...plugin import PAGE_LIMIT, ExportFormat, Group, Kind, Operation, Parameter, Route, by_name, hookimpl

_BY = Parameter("by", "the reviewer's name")
_START = Parameter("start", "how many rows to pass over", Kind.NUMBER, default=0)


@hookimpl
def spec_folders() -> list[str]:
    return [os.path.join(os.path.dirname(__file__), "specs")]  # pathlib would slow `ifish --help` down.


@hookimpl
def export_formats() -> dict[str, ExportFormat]:
    endings = {"ris": ("ris",), "bibtex": ("bib",), "csl": ("csl.json", "json")}
    citations = {
        name: ExportFormat(f"{__name__}.citations.writers:write_{name}", own, "records", default_type="paper")
        for name, own in endings.items()
    }
    return citations | {"prisma": ExportFormat(f"{__name__}.prisma.writer:write", ("svg",), "fish")}


@hookimpl
def views() -> dict[str, str]:
    return {
        "screening": f"{__name__}.web_page:SCREENING",
        "citations": f"{__name__}.web_page:CITATIONS",
        "review": f"{__name__}.web_page:REVIEW",
    }


@hookimpl
def seed_readers() -> dict[str, str]:
    return {"papers": f"{__name__}.seed_files:READER"}


@hookimpl
def judges() -> dict[str, str]:
    module = f"{__name__}.duplicates.judges"
    return {"paper identifiers": f"{module}:IDENTIFIERS", "papers": f"{module}:PAPERS"}


@hookimpl
def operations() -> dict[str, Operation]:
    return by_name(
        Operation(
            "screening",
            "Give the papers that wait to be screened, and the tally.",
            f"{__name__}.handlers:screening",
            [
                _BY,
                Parameter("stage", "the stage after the abstracts", choices=("full text",)),
                PAGE_LIMIT,
            ],
            route=Route(),
            group=Group.READING,
        ),
        Operation(
            "screened",
            "Give a reviewer's past decisions, the latest first.",
            f"{__name__}.past_decisions:screened",
            [
                _BY,
                Parameter("search", "words of the title, authors, answer, reason or note"),
                _START,
                PAGE_LIMIT,
            ],
            route=Route(),
            group=Group.READING,
        ),
    )
