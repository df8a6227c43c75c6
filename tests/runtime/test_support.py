"""The support code shares one namespace in a generated module."""

import re

from s2sad.backends import support


def test_no_name_has_two_meanings():
    meanings = {}
    for path in (support.TEMPLATES / "support" / "cpu").glob("*.py"):
        found = {}
        support._read(path, found)
        for name, definition in found.items():
            is_package = re.fullmatch(r"import [\w.]+", definition.text)
            meanings.setdefault(name, set()).add(name if is_package else definition.text)
    assert [name for name, texts in meanings.items() if len(texts) > 1] == []
