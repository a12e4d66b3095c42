"""The manual's shell examples run and print what they show. Its Python examples are doctests."""

import dataclasses
import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import polyface
from polyface.cli.main import app
from polyface.limits import Limits

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def shell_examples(page):
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE):
        for example in re.split(r"^\$ ", block.replace(" \\\n", " "), flags=re.MULTILINE)[1:]:
            yield example.split("\n", 1)


def in_a_shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(command, shell=True, capture_output=True, text=True, env={**os.environ, "PATH": path})
    return run.returncode, run.stdout, run.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if any(shell_examples(page))], ids=lambda page: page.name)
def test_shell_examples(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command, shown in shell_examples(page):
        program, *arguments = shlex.split(command, comments=True)
        if program == "cat" and not Path(arguments[0]).exists():
            Path(arguments[0]).write_text(shown, encoding="utf-8")  # the page's way of giving an input file
            continue
        plain = program == "polyface" and not {"|", ">", "&&"} & set(arguments)
        status, out, err = cli(*arguments) if plain else in_a_shell(command)
        assert status in (0, 1) or "polyface:" in shown, f"{command}\n{err}"
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown, out + err, flags), f"$ {command}\n{out}{err}"


def links(page):
    return re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_and_named_tests_exist(page):
    content = page.read_text(encoding="utf-8")
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", content) if f"def {name}(" not in tests] == []


def test_every_page_is_linked_from_another():
    linked = {(page.parent / path).resolve() for page in PAGES for path, _ in links(page) if path}
    assert [page.name for page in PAGES[1:] if page.resolve() not in linked] == []


def test_every_command_and_option_is_in_the_manual():
    commands = typer.main.get_command(app).commands
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs/cli.md").read_text(encoding="utf-8")))
    assert commands.keys() - listed == set()
    manual = " ".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    shown = set(re.findall(r"--[\w-]+", manual))
    options = [one for command in commands.values() for one in command.params if one.param_type_name == "option"]
    assert {option.opts[0] for option in options if not shown & {*option.opts, *option.secondary_opts}} == set()


def test_every_limit_and_public_name_is_in_the_manual():
    stated = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    for limit in dataclasses.fields(Limits):
        assert f"| `{limit.name}` | {limit.default:,} | {limit.metadata['meaning']}" in stated
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs/api.md").read_text(encoding="utf-8")))
    assert set(polyface.__all__) - listed == set()
