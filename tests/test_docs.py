"""Links in the Markdown files, and pages that the source names, lead somewhere."""

import re
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]


def git_files(*arguments):
    listed = subprocess.check_output(["git", *arguments], cwd=REPOSITORY, text=True)
    return [REPOSITORY / name for name in listed.split("\0") if name]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_and_named_pages_exist():
    broken_links = [
        f"{page.relative_to(REPOSITORY)}: {link}"
        for page in git_files("ls-files", "-z", "*.md")
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
        if not resolves(link, page)
    ]
    assert broken_links == []
    missing_pages = [
        f"{source.relative_to(REPOSITORY)}: {name}"
        for source in git_files("grep", "-zlI", "docs/", "--", ":!*.md")
        for name in re.findall(r"(?<![\w/])docs/[\w-]+\.md", source.read_text(errors="replace"))
        if not (REPOSITORY / name).exists()
    ]
    assert missing_pages == []
