"""The docs name only things that exist, and every setting."""

import re
from pathlib import Path

import pytest

from bridgebeats.runtime import tunables
from settings.environment import Environment

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_guarantee_is_held_by_some_test():
    promised = set(re.findall(r"^\| (G\d+) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE))
    tests = "".join(file.read_text() for file in ROOT.glob("tests/**/*.py"))

    assert promised == set(re.findall(r'mark\.guarantee\(id="(G\d+)"\)', tests)) != set()


def test_every_general_setting_is_documented():
    variables = {
        tunable.variable
        for tunable in tunables.every().values()
        if tunable.variable.startswith("BRIDGEBEATS")
    }
    variables |= {name.upper() for name in Environment.model_fields}
    manual = "".join(page.read_text() for page in PAGES)

    assert {variable for variable in variables if f"`{variable}`" not in manual} == set()
