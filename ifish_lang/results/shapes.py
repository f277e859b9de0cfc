"""Types the dicts that the methods of `Fish` return. `Json` stands only where the data is the user's."""

from typing import Literal, NotRequired, TypedDict

from ..core.values import Json

TypeDescription = TypedDict("TypeDescription", {"is": str | None, "key": list[str], "internal": bool})


class FindingRow(TypedDict):
    id: int
    data: Json
    types: list[str]
    interest: float
    depth: int
    sources: list[str]
    conflicts: NotRequired[dict[str, list[dict[str, Json]]] | None]
    count: NotRequired[int]


class BrowsedRow(FindingRow):
    opinion: Literal["like", "dislike"] | None
    removable: bool  # It is a seed that the user has given. One of a spec can be taken out only there.
    excerpt: NotRequired[list[str] | None]


class BrowsedPage(TypedDict):
    rows: list[BrowsedRow]
    next: int | None
    chosen: int | None
    matches: dict[str, int] | None
    unindexed: int


class FieldChange(TypedDict):
    time: str
    field: str
    old: Json
    new: Json
    rule: str | None


class Obstacle(TypedDict):
    """Gives one reason why a value has led to no fact of a type."""

    rule: str | None
    reason: str
    detail: str


class FailureRow(TypedDict):
    kind: str
    rule: str
    id: int | None
    type: str | None
    input: Json
    error: str
    count: int
    time: str | None


class Trouble(TypedDict):
    rule: str
    kind: str
    count: int | None
    example: str | None
    host: str | None
    until: str | None


class Notification(TypedDict):
    id: int
    entry: str
    status: Literal["sent", "refused", "waiting"]
    time: str
    sent: str | None
    attempts: int
    title: str
    text: str
    error: str | None


class QuestionRow(TypedDict):
    id: int
    text: str
    choices: list[Json] | None
    interest: float
    sources: list[str]
    answer: Json
    about: Json
    note: Json  # It is the answer's note, or while there is no answer that of the ranking.
    records: str  # Another fish knows the question by these marks.
    by: str | None
    reason: str | None
    final: bool
    stage: str | None
    status: str
    reviewers: list[str]
    answers: list[dict[str, Json]]  # It is empty until all reviewers have answered.


class AnswersRead(TypedDict):
    stored: int
    unchanged: int
    replaced: list[str]  # Each names a row that was stored, and the other answer that it has replaced.
    unmatched: list[str]  # These rows fit no single question of this fish.
    refused: list[str]  # Each names a row, and says why its answer was not stored.


class RuleStats(TypedDict):
    rule: str
    runs: int
    requests: int
    new: int
    confirmed: int
    errors: int
    seconds: float
    liked: int
    waiting: int
    cost: float | None
    share: float | None
    rested: int
    state: str | None
    paging: NotRequired[dict[str, int]]


class RuleDescription(RuleStats):
    description: str | None
    service: bool | None
    inputs: list[str] | None
    outputs: list[str] | None
    watches: list[str] | None
    spec: str | None
    where: str | None
    source: str | None


class LoadedSpec(TypedDict):
    name: str
    language: str
    source: str


class Status(TypedDict):
    state: Literal["resting", "running", "idle", "paused", "spent"]
    version: float
    questions: int
    failures: int  # So many inputs stand as failed, from any run.
    has_work: bool  # A run would find something to do.
    next_due: float | None  # A service is then to be asked again.
    run: dict[str, Json] | None  # It has the fields of a `Summary`, and the figures for the page's charts.


class FolderReport(TypedDict):
    files: int  # The folder now has so many pages of this export.
    written: int  # So many of them are new or changed.
    removed: int
    left_alone: list[str]  # These files are not as an export wrote them, and so are the user's.
