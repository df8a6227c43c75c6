"""Every row of every table.

Each gets its value and gradient checked on long axes. A fixed share of the rows gets each of the
other checks, and with S2SAD_TEST_ALL=1 all rows do. S2SAD_TEST_TARGET=cpu compiles them.
"""

import os
import zlib

import numpy as np
import pytest

from tests.library.checks import Trial
from tests.library.rows import LONG, SHORT, all_rows

TARGET = os.environ.get("S2SAD_TEST_TARGET", "python")


def is_chosen(row, check, one_in):
    lot = zlib.crc32(f"{check} {row.name}".encode())
    return os.environ.get("S2SAD_TEST_ALL") == "1" or lot % one_in == 0


@pytest.mark.parametrize("row", [pytest.param(r, id=f"{t}:{r.name}") for t, r in all_rows()])
def test_row(row):
    long = Trial(row, LONG, np.float64, TARGET)
    short = Trial(row, SHORT, np.float32 if row.single else np.float64, TARGET)
    if row.raises:
        long.check_error(row.raises)
        short.check_error(row.raises)
        return
    long.check_gradient()
    if is_chosen(row, "short", 5):
        short.check_gradient()
    if is_chosen(row, "forward", 7):
        long.check_forward()
    if is_chosen(row, "second order", 11):
        long.check_second_order()
