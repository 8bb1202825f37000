"""Each link, and each path of the tree, that the manual names must exist."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def missing_from(page: Path) -> list[str]:
    text = page.read_text()
    missing = []
    for link in re.findall(r"\]\(([^): ]+)\)", text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            missing.append(link)
    folders = "src|tests|scripts|examples|configs|workloads|probes|tools|include"
    for path in re.findall(rf"`((?:{folders})/[a-z0-9_./-]*)[` ]", text):
        if not (ROOT / path).exists():
            missing.append(path)
    return missing


problems = [f"{page.name}: no {name}" for page in PAGES for name in missing_from(page)]
sys.exit("\n".join(problems) if problems else None)
