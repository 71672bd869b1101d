import pytest

from kernelclust import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file."""

    def read_content(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read_content
