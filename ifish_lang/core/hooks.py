"""Declares the hooks that a plug-in may implement. None takes an argument.

All but `spec_folders` return a mapping from names. A value may be a text such as "module:name", which is imported
only when it is needed, so that a plug-in costs nothing at the start of a command.
"""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike

import pluggy

hookspec = pluggy.HookspecMarker("ifish")


@hookspec
def spec_folders() -> Iterable[str | PathLike[str]]:
    """Returns folders whose .yaml and .hy files load by their names without the ending, as the bundled specs do.

    No two specs may have the same name. Such a spec may state a `revision`, and its vars and limits count as
    defaults that the user has not chosen. A fish that has loaded it does not run while the plug-in is missing.
    """


@hookspec
def filters() -> Mapping[str, object]:
    """Returns a function for each name that a template may use as a filter. A built-in name cannot be used.

    `value | name(a, b=c)` calls `function(value, a, b=c)`, except that null passes by it. The function gets copies
    of JSON values, and must return one. The rules and types that use it run again when the package has a new
    version, and when the function's module or the module of hooks is edited.
    """


@hookspec
def settings() -> Mapping[str, object]:
    """Returns the names of settings. A setting is a function that the user defines for a whole fish.

    The user writes `(defsetting NAME FUNCTION)` or `fish.setting(NAME, FUNCTION)`. A rule gets the function from
    `ifish_lang.plugin.rules.setting(NAME)`, and runs again when it changes. Each value is a list of words, which
    may be empty: the setting is part of the version of every Hy rule that mentions one of them.
    """


@hookspec
def seed_readers() -> Mapping[str, object]:
    """Returns an instance of `SeedReader` for each name. The names only tell the readers apart.

    Every file of `--seeds` is offered to each reader, which may read it or refine what the base has read.
    """


@hookspec
def judges() -> Mapping[str, object]:
    """Returns an instance of `ifish_lang.plugin.judges.Judge` for each name. The names only tell the judges apart.

    A judge says of two records of the types that it takes whether they are one, cannot be one, or may be one, in
    which case the user is asked. Every judge is imported as soon as a fish has a type with a key.
    """


@hookspec
def export_formats() -> Mapping[str, object]:
    """Returns an `ExportFormat` for each name that `--format` and `Fish.export` are to take.

    `ExportFormat(write)` is enough for a function `write(rows, stream)`, which gets the rows as dicts and a binary
    stream. The class describes the other things that a format can take. A built-in name cannot be used.
    """


@hookspec
def operations() -> Mapping[str, object]:
    """Returns each `Operation` under its own name, as `by_name` gives them.

    An operation with a `Command` is a command, and one with a `Route` is a route under /api/. This hook is called
    for `ifish --help`, so name the functions by "module:name" texts.
    """


@hookspec
def views() -> Mapping[str, object]:
    """Returns views of the web page by name. Each is an `ifish_lang.plugin.views.View`.

    The default export of a view's script is called with an element to fill and the parameters of the address. It may
    return `{refresh, onstatus}`, and `refresh` is then called whenever the fish changes.
    """


@hookspec
def spec_keys() -> Mapping[str, object]:
    """Returns further top-level keys of a spec. Each value is a subclass of `ifish_lang.plugin.spec_keys.Entry`.

    The key holds a table of named entries, and the class has their schema and compiles each. They are then in
    `program.entries[KEY]`. Hy gets the macro `(defKEY NAME :key value …)`.
    """


@hookspec
def run_hooks() -> Mapping[str, object]:
    """Returns the parts that a plug-in has in every run and edit, by names that only need to be unique.

    Each value is a subclass of `ifish_lang.plugin.runs.RunHook`, which is made with a `HookContext`.
    """


@hookspec
def client_steps() -> Mapping[str, object]:
    """Returns steps that each HTTP request passes on its way out, by name.

    A step is `async def step(request, send)`, and returns a response, as in `return await send({"x-team": "blue"})`.
    `request` has a `url`, a `method`, `headers` and the name of its `rule`, and cannot be changed. `send` takes
    further headers, or nothing. `ifish_lang.plugin.client` has the types, and the errors that a step may raise.

    Steps stand after the address guard, the stored responses and robots.txt, and before logins, secrets, rates and
    cookies. They run in the order of their plug-ins, and then in that of the mapping.
    """


@hookspec
def databases() -> Mapping[str, object]:
    """Returns the kinds of database that can keep a fish, by the scheme of their URLs.

    A scheme is in lower case, and also serves URLs such as `scheme+driver://`. A value is called with the URL as the
    user wrote it, and returns a `DatabaseUrl` of `ifish_lang.plugin.stores`. No message may show the password.
    """


@hookspec
def executors() -> Mapping[str, object]:
    """Returns an `ExecutorOption` for each other way to run rules. Its name is a flag and a keyword of a run.

    Its `make` is called with the `Runtime`, the address that the user gave or None, and the number of `--workers` or
    None. It returns a `RunExecutor` of `ifish_lang.plugin.stores`, or raises a `FishError` for wrong options.
    """
