"""Every Python block of the README and the manual runs, a page at a time, in an empty folder."""

import re
import textwrap
from pathlib import Path

import plotly.graph_objects as go
import pytest
from real_data import shared

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```python *\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def blocks(text):
    """Each block, pushed down to its own line so that a traceback points into the page."""
    return [
        "\n" * text.count("\n", 0, found.start(1)) + textwrap.dedent(found[1])
        for found in BLOCK.finditer(text)
    ]


def test_blocks_are_found_at_their_lines():
    text = "a\n```python\nx = 1\n```\n```py\nnever\n```\n- b\n  ```python\n  y = 2\n  ```\n"
    assert blocks(text) == ["\n" * 2 + "x = 1\n", "\n" * 9 + "y = 2\n"]


@pytest.mark.filterwarnings("ignore::comove.DataWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_code_runs(page, tmp_path, monkeypatch):
    code = blocks(page.read_text("utf-8"))
    if any("../shared" in block for block in code):
        (tmp_path / "shared").symlink_to(shared(), target_is_directory=True)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setattr(go.Figure, "show", lambda figure, *_, **__: figure.to_json())
    names = {"__name__": "__main__"}
    for block in code:
        exec(compile(block, str(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_images_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
