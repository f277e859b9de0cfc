"""Makes a spec of one definition that comes from Python or a REPL, rather than from a file."""

from __future__ import annotations

from ..core.values import encode
from ..lang.spec.fingerprint import fingerprint, python_code
from ..lang.spec.model import DATA, HY, LIVE, Source, Spec
from ..lang.spec.staging import Form, Stage
from ..lang.spec.validation import validate


def spec_of(form: Form, kind: str, file: str) -> Spec:
    """Returns the validated spec of one definition.

    It is stored as data if it has no code, and as Hy if it can be rebuilt from its source. Otherwise only its name
    and a fingerprint are stored, and it works only in this process.
    """
    spec = Spec(Source("", LIVE, "", file))
    rebuilt = None
    if form.text:
        from ..lang.hy.rebuild import rebuildable_source  # Callers from Python do not load Hy.

        rebuilt = rebuildable_source(form.text, form.namespace)
    stage = Stage(spec, rebuilt.describe if rebuilt else python_code)
    stage.add(form)
    section = "rules" if form.section == "services" else form.section
    own_name = form.name or fingerprint([spec.data, [entry[:2] for entry in spec.extensions]])
    name = f"{kind}:{section}/{own_name}"
    if not stage.has_code:
        spec.source = Source(name, DATA, encode(spec.data), file)
    elif rebuilt:
        spec.source = Source(name, HY, rebuilt.text, file)
    else:
        spec.source = Source(name, LIVE, fingerprint([spec.data, spec.extensions]), file)
    if rebuilt:  # Messages must point into the stored source.
        shift = rebuilt.line - min((line for _, line, _, _ in form.places), default=1)
        for positions in (spec.positions, spec.key_positions):
            positions.update({path: (line + shift, column) for path, (line, column) in positions.items()})
    validate(spec)
    return spec
