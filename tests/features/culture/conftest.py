import pytest


@pytest.fixture
def write_rule(tmp_path):
    """Writes a rule into the folder `mine`, and returns its path."""

    def write(name="Ahoy", content="Talk like a sailor.", fields="", file=None):
        path = tmp_path / "mine/culture" / f"{file or name.lower()}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nname: {name}\n{fields}\n---\n{content}\n", encoding="utf-8")
        return path

    return write


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine").mkdir(exist_ok=True)
    return tmp_path / "mine"
