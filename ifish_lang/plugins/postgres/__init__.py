"""Keeps a fish in PostgreSQL."""

from ...plugin import hookimpl


@hookimpl
def databases() -> dict[str, str]:
    return dict.fromkeys(("postgresql", "postgres"), f"{__name__}.url:PostgresUrl")
