"""The manual against the commands, the calls and the files that it speaks of."""

import re
from pathlib import Path

import pytest

import unvoxel
import unvoxel_training
from unvoxel.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = {path: path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
COMMANDS = ("upscale", "photo", "views", "train", "evaluate", "models import", "models export")


def flags(text):
    """A switch counts in either of its forms."""
    return {flag.removeprefix("no-") for flag in re.findall(r"--([a-z][a-z-]+)", text)}


def flags_of(command, capsys):
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    return flags(capsys.readouterr().out)


def links(page):
    return [link for link in re.findall(r"\]\(([^)]+)\)", PAGES[page]) if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_manual_has_every_flag_and_no_other(capsys):
    offered = set().union(*(flags_of(command, capsys) for command in COMMANDS))
    reference = [PAGES[ROOT / f"docs/{name}.md"] for name in ("options", "command-line", "multi-view")]
    shown = flags("".join(reference))
    assert len(offered) > 40 and shown <= offered
    assert offered - shown - flags(PAGES[ROOT / "docs/training.md"]) == {"out"}  # It is shown as -o.


@pytest.mark.parametrize("name", unvoxel.__all__ + unvoxel_training.__all__)
def test_the_manual_has_every_call(name):
    assert re.search(rf"[`.]{name}[`(]", PAGES[ROOT / "docs/api.md"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = (page.parent / name).resolve() if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_page_and_picture_is_linked():
    linked = {(page.parent / link.partition("#")[0]).resolve() for page in PAGES for link in links(page)}
    assert {path for path in ROOT.glob("docs/**/*") if path.is_file()} - linked == set()
