"""Literature reviews: citation files, screening and the PRISMA counts."""

from pathlib import Path

from ...plugin import hookimpl


@hookimpl
def spec_folders() -> list[Path]:
    return [Path(__file__).with_name("specs")]
