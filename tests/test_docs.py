"""Runs every Python block and every `lingp` line in the manual, page by page and in order."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from lingp.cli.app import app
from lingp.kernels.operators import OPERATORS
from lingp.problem.grammar import DEFAULT_OPERATORS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)")


def run_command(line):
    arguments, output = shlex.split(line, comments=True)[1:], None
    if ">" in arguments:
        *arguments, _, output = arguments
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    if output:
        Path(output).write_text(result.stdout, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            lines_above = "\n" * text.count("\n", 0, block.start(2))  # For true line numbers.
            exec(compile(lines_above + code, str(page), "exec"), namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("lingp "):
                run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    assert [link for link in LINK.findall(prose) if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("command", ["fit", "predict", "certify", "show"])
def test_the_command_reference_has_every_option(command):
    reference = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    named = set(re.findall(r"--[a-z-]+", reference))
    options = [p for p in get_command(app).commands[command].params if p.opts[0].startswith("--")]
    assert [p.opts[0] for p in options if not named & {*p.opts, *p.secondary_opts}] == []


def test_the_operators_are_listed_as_they_are():
    text = (ROOT / "docs" / "how-to.md").read_text(encoding="utf-8")
    default, others = (
        set(re.findall("`(.+?)`", re.search(rf"^\| {row} \|.*", text, re.MULTILINE)[0]))
        for row in ("By default", "On request")
    )
    assert default == set(DEFAULT_OPERATORS)
    assert others == OPERATORS.keys() - default | {"<", "<=", ">", ">="}
