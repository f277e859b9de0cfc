"""Offers what a step of the client needs. The hook `client_steps` says how to write one."""

from ..content.response import Response
from ..core.errors import Failure, Retry, Skip
from ..net.middleware.plugged import Outgoing, SendOn

__all__ = ["Failure", "Outgoing", "Response", "Retry", "SendOn", "Skip"]
