import re
import subprocess
import sys
from pathlib import Path

import pytest

from flashgym.library import catalog
from flashgym.task.parsing import parse_manifest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.stem != "tutorial"],
    ids=lambda page: page.stem,
)
def test_the_examples_run(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    subprocess.run([sys.executable, "-W", "error", "examples.py"], cwd=tmp_path, check=True)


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
