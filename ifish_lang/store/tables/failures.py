"""Says in SQL which applications count as failed."""

from ..db.database import Database

# What an earlier version of a rule has failed on is not a failure any more. It waits to be tried again.
IS_CURRENT = "a.version = (SELECT version FROM rule WHERE id = a.rule)"
IS_UNNEEDED = "SELECT 1 FROM agenda t WHERE t.fact = a.fact AND t.rule = a.rule AND +t.state = 'unneeded'"
OF_LIVE_FACTS = "FROM application a JOIN fact f ON f.id = a.fact WHERE +f.retired IS NULL AND"
FAILED = f"{OF_LIVE_FACTS} a.status <> 'done' AND a.status = 'failed' AND {IS_CURRENT}"


def has_failures(db: Database) -> bool:
    return db.one(f"SELECT 1 {FAILED} LIMIT 1") is not None
