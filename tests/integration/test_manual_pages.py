"""The manual's generated parts are current, its examples are valid, and its links resolve."""

import re
import runpy
from pathlib import Path

import pytest
from pepper_runtime.config import load_stack_config

REPOSITORY = Path(__file__).parents[2]
DOCS_DIRECTORY = REPOSITORY / "docs"
PAGE_PATHS = sorted([*REPOSITORY.glob("*.md"), *DOCS_DIRECTORY.glob("*.md")])


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(DOCS_DIRECTORY / "generate.py"))


def list_anchors(page_path):
    headings = re.findall(r"^#+ (.*)", page_path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_configuration_page_lists_the_current_parameters(generator):
    page = (DOCS_DIRECTORY / "configuration.md").read_text(encoding="utf-8")
    assert page.endswith(generator["format_parameter_reference"]()), "run `make docs`"


def test_configuration_page_example_loads(tmp_path):
    page = (DOCS_DIRECTORY / "configuration.md").read_text(encoding="utf-8")
    (tmp_path / "config.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    assert load_stack_config(tmp_path / "config.yaml").base_shield.margin_m == 0.06


def test_behavior_tree_picture_shows_the_current_nodes(generator):
    nodes = generator["build_tree_graph"]().get_nodes()
    expected_labels = [node.get("label").strip('"') for node in nodes if node.get("label")]
    labels = re.findall(r">([^<>]+)</text>", (DOCS_DIRECTORY / "behavior-tree.svg").read_text())
    assert sorted(labels) == sorted(expected_labels), "run `make docs`"


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_page_links_resolve(page_path):
    broken_links = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page_path.read_text(encoding="utf-8")):
        file_name, _, anchor = link.partition("#")
        target_path = page_path.parent / file_name if file_name else page_path
        if not target_path.exists() or (anchor and anchor not in list_anchors(target_path)):
            broken_links.append(link)
    assert broken_links == []
