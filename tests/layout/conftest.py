import pytest

from dinah import features
from tests.support.layout import SAMPLE_FEATURES, PackageCopy


@pytest.fixture
def tea(monkeypatch):
    """In this process, as if its folder lay among the others and its name were in the list."""
    monkeypatch.setattr(features, "__path__", [*features.__path__, str(SAMPLE_FEATURES)])
    monkeypatch.setattr(features, "NAMES", [*features.NAMES, "tea"])


@pytest.fixture
def package(tmp_path):
    return PackageCopy(tmp_path / "copy")
