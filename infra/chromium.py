"""Finds, or else installs, the Chromium that the browser's tests need. Run as a script, it prints the path."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from dinah.features.campus.browser import find_chromium


def installed() -> str | None:
    """The one that Dinah would use: on PATH, or else Playwright's own."""
    if path := find_chromium():
        return str(path)
    with sync_playwright() as playwright:
        path = playwright.chromium.executable_path
    return path if Path(path).is_file() else None


def find() -> str:
    if not installed() and shutil.which("apt-get") and os.geteuid() == 0:
        _run("apt-get", "update", "-qq")
        _run("apt-get", "install", "-qq", "-y", "--no-install-recommends", "chromium")
    if not installed():
        _run(sys.executable, "-m", "playwright", "install", "chromium")
    if path := installed():
        return path
    raise SystemExit("Chromium was not found and could not be installed. Put chromium or google-chrome on PATH.")


def _run(*command: str) -> None:
    subprocess.run(command, stdout=subprocess.DEVNULL, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})


if __name__ == "__main__":
    print(find())
