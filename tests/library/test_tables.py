"""Every row of every table. S2SAD_TEST_TARGET=cpu compiles them, which takes far longer."""

import os

import numpy as np
import pytest

from tests.library.checks import Trial
from tests.library.rows import LONG, SHORT, all_rows

TARGET = os.environ.get("S2SAD_TEST_TARGET", "python")


@pytest.mark.parametrize("row", [pytest.param(r, id=f"{t}:{r.name}") for t, r in all_rows()])
def test_row(row):
    for extents, dtype in ((LONG, np.float64), (SHORT, np.float32 if row.single else np.float64)):
        trial = Trial(row, extents, dtype, TARGET)
        if row.raises:
            trial.check_error(row.raises)
        else:
            trial.check_gradient()
