"""Identifiers as people paste them."""

import pytest
from support import data, failures, ifish


@pytest.mark.parametrize(
    ("kind", "normal", "pasted"),
    [
        ("doi", "10.5555/pond.7", ["doi:10.5555/pond.7.", "10.5555/pond.7,", "(DOI 10.5555/Pond.7).", "<https://doi.org/10.5555%2Fpond.7?via=x>", "“10.5555/po\u200bnd.7”"]),
        ("doi", "10.5555/s1-2(20)", ["10.5555/S1–2(20)", "(10.5555/s1-2(20));", "https://doi.org/10.5555/s1-2%2820%29"]),
        ("arxiv", "1901.00001", ["arXiv:1901.00001v2 [cs.LG].", "(arXiv 1901.00001),"]),
        ("pmid", "17", ["PMID: 17.", "[17]"]),
        ("orcid", "0000-0002-1825-0097", ["(0000–0002–1825–0097)."]),
        ("email", "a@b.example", ["Ann <A@b.example>,", "a@b.example."]),
    ],
)  # fmt: skip
def test_identifiers_as_people_paste_them(kind, normal, pasted):
    ifish("run", "identifiers", *(f"--seed={kind}={each}" for each in pasted))
    assert data(kind) == [normal] and not failures()
