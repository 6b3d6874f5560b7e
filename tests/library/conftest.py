import pytest

from support.catalog import own_catalog


@pytest.fixture
def ship(tmp_path, monkeypatch):
    with own_catalog(tmp_path / "catalog", monkeypatch) as ship:
        yield ship
