"""Defines `Fish`, through which programs use a fish. Each of its jobs has a module here."""

from .asking import Asking, Given
from .base import SpecName
from .defining import Defining
from .telling import Telling

__all__ = ["Fish", "Given", "SpecName"]


class Fish(Telling, Defining, Asking):
    """Opens a fish in a file or in PostgreSQL, and creates it if it is not there. Reading it runs none of its code.

    The fish `":memory:"` lasts until it is closed.
    """
