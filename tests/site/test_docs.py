"""The manual's links lead somewhere, its index reaches every page, and it names every setting."""

import re
from collections import Counter

from tests.support.server import ROOT

INDEX = ROOT / "docs/README.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose_of(page):
    return re.sub(r"^ *(`{3,}).*?^ *\1$", "", page.read_text(), flags=re.M | re.S)


def links_of(page):
    """Each relative link, as the file that it leads to and its anchor."""
    text = re.sub(r"(`+).+?\1", "", prose_of(page))
    for target in re.findall(r"\]\(([^)\s]+)\)", text):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    """As GitHub and Forge make them: a heading that is repeated gets a number."""
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.M)
    slugs = Counter(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, *link) for page in PAGES for link in links_of(page)]
    dead = [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert links
    assert not dead, "\n".join(dead)


def test_the_index_links_to_every_page():
    assert set(PAGES) - {INDEX} - {target for target, _ in links_of(INDEX)} == set()


def test_the_reference_names_each_setting_and_no_other():
    read = re.findall(r'setting\(\s*"(FORGE_\w+)"', (ROOT / "forge/settings.py").read_text())
    named = re.findall(r"`(FORGE_\w+)`", (ROOT / "docs/reference/settings.md").read_text())
    assert read
    assert set(named) == set(read)
