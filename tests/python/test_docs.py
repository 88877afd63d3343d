"""The code in the README and the docs runs as written, page by page."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fastembed.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page, language):
    """The page with all else blanked, so that a traceback gives the page's line numbers."""
    parts = re.split(rf"(?ms)(?<=^```{language}\n)(.*?)(?=^```)", page.read_text("utf-8"))
    return "".join(part if i % 2 else "\n" * part.count("\n") for i, part in enumerate(parts))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if code_of(page, "python").strip()], ids=lambda page: page.name
)
def test_python_blocks_run(page, folder, monkeypatch):
    code = code_of(page, "python")
    (folder / "page.py").write_text(code, "utf-8")
    # A new interpreter takes seconds, so only pages that change global settings get one.
    if not re.search("dask|scanpy", code):
        runpy.run_path("page.py", run_name="__main__")
        return
    monkeypatch.setenv("NUMBA_OPT", "0")  # Optimising scanpy's loops takes longer than the page.
    run = subprocess.run([sys.executable, "page.py"], capture_output=True)
    assert run.returncode == 0, run.stderr.decode(errors="replace")


def test_commands_run_and_write_their_files(folder):
    lines = code_of(ROOT / "docs" / "command-line.md", "sh").splitlines()
    commands = [shlex.split(line) for line in lines if line]
    assert commands
    for program, *arguments in commands:
        assert program == "fastembed"
        assert main(arguments) == 0, arguments
        assert all((folder / name).stat().st_size for name in arguments if "." in name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(
        r"\]\((?!https?:)([^)#\s]+)[^)]*\)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []
