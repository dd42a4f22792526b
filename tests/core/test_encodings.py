"""Text reads as it was typed, however it was saved."""

import io
import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dinah.cli.streams import input_lines
from dinah.core.files import decode
from tests.support.processes import ROOT

TYPED = tomllib.loads((ROOT / "tests/samples/code_pages.toml").read_text("utf-8"))
SAMPLES = [(page, text) for page, texts in TYPED.items() for text in texts]
# Too short for chardet to tell their code page.
MISREAD = {"Até já, você é ótima.", "Perché è così difficile?", "Ça va très bien, merci."}


@pytest.mark.parametrize(
    "around",
    ["{}", "A long biography in English.\n" * 300 + "She signs off with: {}\n"],
    ids=["alone", "after English"],
)
def test_a_file_saved_in_a_windows_code_page_reads_as_it_was_typed(around):
    misread = {text for page, text in SAMPLES if decode(around.format(text).encode(page)).text != around.format(text)}
    assert misread <= MISREAD


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_sample_reads_in_every_utf(encoding):
    for _, text in SAMPLES:
        assert decode(f'description = "{text}"\r\n'.encode(encoding)).text == f'description = "{text}"\n'


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_valid_utf_8_is_never_misread(text):
    assert decode(text.encode()) == (text, "utf-8")


def test_the_end_of_a_long_file_counts():
    text = "Nothing but ASCII here.\n" * 20_000 + "Moro em São Paulo."
    assert decode(text.encode("cp1252")) == (text, "cp1252")


@pytest.mark.parametrize("raw", [b"\x89PNG\r\n\x1a\n\0\0", bytes(range(256)), b"a\0"])
def test_what_is_not_text_is_refused(raw):
    with pytest.raises(UnicodeError):
        decode(raw)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
def test_standard_input_gives_a_line_as_soon_as_it_arrives(encoding, monkeypatch):
    reading, writing = os.pipe()
    with (
        os.fdopen(reading) as stdin,
        ThreadPoolExecutor(1) as thread,
        io.TextIOWrapper(os.fdopen(writing, "wb"), encoding, newline="\r\n", line_buffering=True) as pipe,
    ):
        monkeypatch.setattr(sys, "stdin", stdin)
        if encoding == "utf-16":  # Python writes no mark to a pipe; PowerShell does
            pipe.buffer.write("".encode(encoding))
        lines = input_lines()
        for line in ("hi\n", "Mieszkam w Gdańsku.\n"):
            pipe.write(line)
            assert thread.submit(next, lines).result(timeout=20) == line


def test_the_webhook_starts_without_chardet_or_tenacity():
    program = (
        "import sys; from dinah.runtime import features, webhook; features.catalogue();"
        "[dict(features.prompt_folders().messages(each)) for each in ('en', 'pt')];"
        "sys.exit(bool({'chardet', 'tenacity'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
