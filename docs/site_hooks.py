"""MkDocs hooks that let the same Markdown serve a forge and the site.

A link that leaves docs/ leads on a forge to a file of the repository. The site gets a page for that
file under project/, so it needs no public address. A link to nothing is left for MkDocs to report.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent
DOCS, PROJECT = "docs/", "project/"
IN_THE_ORDER = ("CHANGELOG.md", "CONTRIBUTING.md")
UNLISTED = {"__pycache__", "dist", "results", "site"}
LANGUAGES = {".py": "python", ".toml": "toml", ".json": "json", ".cff": "yaml", ".csv": "text"}
CODE = r"(?P<ticks>`+)(?s:.+?)(?<!`)(?P=ticks)"
CODE_OR_LINK = re.compile(CODE + r"|(?<=\]\()(?P<target>[^)#:\s]+)(?=[)#])")


def on_files(files, config):
    wanted, seen = list(IN_THE_ORDER), set()
    for file in files.documentation_pages():
        file.content_string = relinked(file.content_string, DOCS + file.src_uri, wanted)
    while wanted:
        if (path := wanted.pop()) not in seen:
            seen.add(path)
            for file in site_files(path, config, wanted):
                files.append(file)
    return files


def on_page_markdown(markdown, **_):
    """In a table, a forge needs the bars within code escaped, but MkDocs would show the escape."""

    def unescaped(row):
        return re.sub(CODE, lambda code: code[0].replace(r"\|", "|"), row[0])

    return re.sub(r"(?m)^\|.*", unescaped, markdown)


def address(path):
    """Where a path of the repository is in the site."""
    if path.startswith(DOCS):
        return path.removeprefix(DOCS)
    if (ROOT / path).is_dir():
        return f"{PROJECT}{path}/index.md"
    if Path(path).name == "README.md":
        return f"{PROJECT}{path}.md"  # or MkDocs would take it for its folder's page
    return PROJECT + path + ".md" * (Path(path).suffix in LANGUAGES)


def relinked(text, source, wanted):
    """Point a page's links into the site, and add to `wanted` those that leave docs/."""
    folder = source if (ROOT / source).is_dir() else posixpath.dirname(source)

    def relink(match):
        if not match["target"]:
            return match[0]
        path = posixpath.normpath(posixpath.join(folder, match["target"]))
        if path.startswith("..") or not (ROOT / path).exists():
            return match[0]
        if not path.startswith(DOCS):
            wanted.append(path)
        return posixpath.relpath(address(path), posixpath.dirname(address(source)))

    return CODE_OR_LINK.sub(relink, text)


def site_files(path, config, wanted):
    """A page that shows a folder or a file, and for a file also a copy to download."""
    source = ROOT / path
    if source.is_dir():
        text = relinked(listing(path), path, wanted)
    elif source.suffix == ".md":
        text = relinked(source.read_text("utf-8"), path, wanted)
    else:
        yield File.generated(config, PROJECT + path, abs_src_path=str(source))
        if source.suffix not in LANGUAGES:
            return
        text = (
            f"---\nsearch:\n  exclude: true\n---\n# `{path}`\n\n"
            f"[Download this file]({source.name}){{download}}\n\n"
            f"````{LANGUAGES[source.suffix]}\n{source.read_text('utf-8')}\n````\n"
        )
    yield File.generated(config, address(path), content=text)


def listing(path):
    """As on a forge, a folder shows its README along with its files."""
    names = sorted(entry.name for entry in (ROOT / path).iterdir())
    names = [name for name in names if not name.startswith(".") and name not in UNLISTED]
    head = f"# `{path}/`\n"
    if "README.md" in names:
        names.remove("README.md")
        head = (ROOT / path / "README.md").read_text("utf-8") + "\n## Files\n"
    return head + "".join(f"\n- [`{name}`]({name})" for name in names)
