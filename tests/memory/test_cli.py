import json
from datetime import UTC

import pytest
from typer.testing import CliRunner

from dinah.cli.main import app
from dinah.core.errors import SettingsError
from dinah.memory.importer import read_import
from tests.support.processes import run_dinah

WORDS = {"DINAH_EMBEDDING_MODEL": "none"}
LINES = [
    {"id": "D1:1", "speaker": "Zofia", "text": "Wróciłam z Krakowa z dwoma kotami.", "at": "2025-05-08T13:56:00+02:00"},
    {"id": 2, "speaker": "João", "text": "As canções do avô estão na gaveta.", "at": "2025-06-01T09:00:00"},
]

pytestmark = pytest.mark.slow


@pytest.fixture
def memory(tmp_path):
    def memory(*arguments, stdin=b"", user="ana", settings=WORDS):
        return run_dinah("memory", *arguments, "--user", user, settings=settings, stdin=stdin)

    return memory


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "past.jsonl"
    path.write_text("\r\n".join(json.dumps(line, ensure_ascii=False) for line in LINES), encoding="utf-16")
    return path


def hits(result):
    return [[hit["id"] for hit in json.loads(line)["hits"]] for line in result.stdout.splitlines()]


def test_import_search_export_and_forget(memory, file, tmp_path, models):
    said = memory("import", file).stdout
    assert "read as utf-16" in said
    assert "imported: 2" in said
    assert hits(memory("search", "--json", stdin=b"kot\n\ncancao\n")) == [["D1:1"], [], ["2"]]
    run_dinah("chat", "--json", settings=models.settings, stdin=b'{"user": "ana", "text": "kot?"}')
    assert '"Zofia" wrote: "Wróciłam' in models.last_turn

    (tmp_path / "export.jsonl").write_text(memory("export").stdout)
    assert "imported: 0. Already there: 4" in memory("import", tmp_path / "export.jsonl").stdout
    assert "imported: 4" in memory("import", tmp_path / "export.jsonl", user="bia").stdout
    elsewhere = WORDS | {"DINAH_HOME": str(tmp_path / "elsewhere")}
    memory("import", tmp_path / "export.jsonl", settings=elsewhere)
    run_dinah("chat", "--json", settings=models.settings | elsewhere, stdin=b'{"user": "ana", "text": "A new kiln."}')
    assert "A new kiln." in memory("export", settings=elsewhere).stdout
    assert memory("forget", "--all").returncode == 1
    assert "is erased" in memory("forget", "--all", "--yes").stdout
    assert hits(memory("search", "--json", stdin=b"kot")) == [[]]


def test_reindexing_gives_recall_by_meaning_to_what_had_only_words(memory, tmp_path):
    texts = ["My automobile broke down on the motorway.", "We baked a lemon cake.", "The choir sang badly."]
    lines = [{"id": text, "text": text, "at": f"2025-05-0{day}T10:00Z"} for day, text in enumerate(texts, 1)]
    (tmp_path / "past.jsonl").write_text("\n".join(map(json.dumps, lines)))
    memory("import", tmp_path / "past.jsonl")
    assert "indexed: 3" in run_dinah("memory", "reindex", settings={}).stdout
    assert hits(memory("search", "--json", "--limit", "1", stdin=b"trouble with the car", settings={})) == [texts[:1]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[1]", "one JSON object a line"),
        ('{"id": 1, "at": "2025-01-01"}', "`text` is missing"),
        ('{"text": "x", "at": "last week"}', "`at` must be"),
        ('{"text": ["x"], "at": "2025-01-01"}', "`text` must be text"),
        ('{"id": "D1:1", "text": "other", "at": "2025-01-01"}', "same `id`"),
    ],
)
def test_a_faulty_line_is_named(tmp_path, line, cause):
    (tmp_path / "bad.jsonl").write_text(f"{json.dumps(LINES[0])}\n\n{line}")
    with pytest.raises(SettingsError, match=f"line 3: .*{cause}.*Nothing was imported"):
        read_import(tmp_path / "bad.jsonl", "ana", set(), UTC)


def test_an_id_that_another_message_has_is_refused(memory, file):
    memory("import", file)
    file.write_text(json.dumps(LINES[0] | {"text": "Something else."}))
    assert "already has the id 'D1:1'" in memory("import", file).stderr


def test_a_pasted_mention_is_that_person_and_an_unknown_name_is_pointed_out(models):
    def memory(*arguments):
        return CliRunner().invoke(app, ["memory", *arguments], env=models.settings)

    memory("off", "--user", "<@77>")
    assert "Memory is off" in memory("show", "--user", "77").stdout
    assert "not a Discord id" in memory("export", "--user", "@ana").stderr
