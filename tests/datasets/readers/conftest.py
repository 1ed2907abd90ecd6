import textwrap

import pytest


@pytest.fixture
def write(tmp_path):
    """Write a small file into the test's folder, and return its path."""

    def write(text, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode())
        return path

    return write
