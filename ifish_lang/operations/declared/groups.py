"""Names the tasks by which `ifish --help` groups the commands."""

from enum import StrEnum


class Group(StrEnum):
    """Lists the groups in their order. A plug-in may also name a group of its own, by any text."""

    STARTING = "Get started"
    RUNNING = "Run a fish"
    CHANGING = "Tell a fish things"
    READING = "Read the results"
    EXPLAINING = "Find out why"
    AUTHORING = "Write specs"
    KEEPING = "Look after a fish"
