"""Runs each cmocka program of this folder."""

import shlex

import pytest
from support import BUILD, ROOT, sh


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c")))
def test_unit(name):
    result = sh(shlex.quote(str(BUILD / "tests/unit" / name)))
    assert "[  PASSED  ]" in result.stderr + result.stdout
