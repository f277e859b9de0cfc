"""Reads a page's forms, and fills them in as Chromium does with scripts turned off.

`form_with(page, ["q"]).submit({"q": ["herons"]})` gives the method, the URL and the body to send.
"""

from .controls import Control
from .form import Form, form_with, forms_of
from .submission import Entry, Submission

__all__ = ["Control", "Entry", "Form", "Submission", "form_with", "forms_of"]
