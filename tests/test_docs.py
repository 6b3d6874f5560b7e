import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from flashgym.cli import app
from flashgym.library import catalog
from flashgym.task.manifest_files import parse_manifest
from support.commands import command, report
from support.extras import need_stable_retro

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.stem != "adding-a-game"],
    ids=lambda page: page.stem,
)
def test_the_examples_run(page, tmp_path):
    if page.stem == "consoles":
        need_stable_retro()
    (tmp_path / "examples.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    subprocess.run([sys.executable, "-W", "error", "examples.py"], cwd=tmp_path, check=True)


def command_lines(page):
    """The arguments of each flashgym command in the page's blocks."""
    text = "\n".join(blocks(page, "console") + blocks(page, "sh")).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(r"\bflashgym ([^&\n]+)", text)]


def commands_below(group, path=()):
    for name, each in group.commands.items():
        if hasattr(each, "commands"):
            yield from commands_below(each, (*path, name))
        else:
            yield " ".join((*path, name)), each


COMMANDS = dict(commands_below(typer.main.get_command(app)))


def test_the_commands_page_runs_and_names_every_command(tmp_path):
    page = ROOT / "docs" / "commands.md"
    for arguments in command_lines(page):
        command(*arguments, cwd=tmp_path)
    assert (tmp_path / "best.gif").exists()
    assert [name for name in COMMANDS if f"`flashgym {name}" not in page.read_text("utf-8")] == []


def test_every_command_that_is_shown_has_its_options():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
    shown = re.findall(rf"\b({'|'.join(COMMANDS)})( [^`&\n]*--[^`&\n]*)", text)
    assert len(shown) > 20
    for name, rest in shown:
        known = {flag for option in COMMANDS[name].params for flag in option.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= known, (name, rest)


@pytest.mark.corpus
def test_a_game_is_added_as_the_page_says(corpus, tmp_path):
    page = ROOT / "docs" / "adding-a-game.md"
    (tmp_path / "sprinter.swf").write_bytes((corpus / "sprinter.swf").read_bytes())
    *finding, check, render = command_lines(page)
    said = "".join(command(*each, cwd=tmp_path).stdout for each in finding)
    assert "mcRunner4.pos" in said and "old_dir" in said
    manifest = Path(report("games", "show", "Sprinter")["manifest"])
    game = re.search(r"\[game\]\n(.+\n)+", manifest.read_text("utf-8"))[0]
    manifest.write_text(game + blocks(page, "toml")[0], "utf-8")
    command(*check)
    code = "\n".join(blocks(page, "python"))
    metres = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert int(metres.split()[0]) > 70
    command(*render, cwd=tmp_path)


def test_the_example_manifest_is_valid():
    text = blocks(ROOT / "docs" / "manifests.md", "toml")[0]
    assert parse_manifest(text.encode(), "the example").end == {"dead": "lives == 0"}


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = (page.parent / (file or page.name)).read_bytes().lower().replace(b"`", b"")
            assert not anchor or b"# " + anchor.replace("-", " ").encode() in target, (page, anchor)


def test_every_shipped_manifest_is_valid_and_listed():
    listed = (ROOT / "docs" / "games.md").read_text("utf-8")
    for game_id in catalog.shipped_ids():
        assert catalog.shipped_manifest(game_id).id == game_id
        assert f"`{game_id}`" in listed
