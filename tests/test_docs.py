import os
import re
import subprocess
from dataclasses import fields
from pathlib import Path

import pytest
from conftest import KG_PIR, ROOT, copy_of, serving
from kg_pir.ontology.__main__ import reference

from kg_pir.settings import Settings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    return re.findall(rf"(?s)```{language}\n(.*?)```", "".join(page.read_text() for page in pages))


@pytest.fixture
def folder(samples, sample_pdfs, tmp_path, monkeypatch):
    """As the guides expect it: with the demo's store and patents, and a server."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "patents").symlink_to(sample_pdfs[0].parent)
    with serving(copy_of(samples.path, tmp_path)) as server:
        monkeypatch.setenv("SERVER", server.url)
        monkeypatch.setenv("KG_PIR_TOKEN", server.token)
        monkeypatch.setenv("PATH", f"{Path(KG_PIR).parent}:{os.environ['PATH']}")
        yield tmp_path


def test_every_setting_is_documented():
    documented = re.findall(r"(?m)^\| `(\w+)` \|", (ROOT / "docs" / "settings.md").read_text())
    assert documented == [entry.name for entry in fields(Settings)]


def test_the_ontology_reference_is_current():
    assert (ROOT / "docs/ontology.md").read_text() == "\n".join(reference()) + "\n"


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else []
            assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings], (
                page.name,
                anchor,
            )


def test_the_statements_have_answers(samples, model):
    for statement in blocks("sparql"):
        assert samples.query(statement), statement


def test_the_programs_run(folder):
    assert blocks("python")
    for program in blocks("python"):
        exec(program.replace("http://127.0.0.1:8000", os.environ["SERVER"]), {})


@pytest.mark.parametrize("page", [page for page in PAGES if blocks("sh", [page])], ids=lambda page: page.name)
def test_the_guides_can_be_followed(folder, page, model):
    done = subprocess.run(
        ["bash", "-exo", "pipefail"], input="".join(blocks("sh", [page])), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
