"""Write the tables of docs/settings.md. Use: ./run exec python tools/settings_page.py"""

from __future__ import annotations

from pathlib import Path

from robonix_pilot.settings.declaration import Declaration
from robonix_pilot.settings.schema import DECLARATIONS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"
MARK = "<!-- tools/settings_page.py writes all that follows. -->\n"
HEADING = "| Setting | Default | Meaning | Flag and variable |\n|---|---|---|---|"


def row(declaration: Declaration) -> str:
    about = declaration.about
    notes = [about.help]
    if about.choices:
        notes.append(f"One of {_code(about.choices)}.")
    if about.minimum is not None:
        notes.append(f"At least {about.minimum:.15g}.")
    if about.maximum is not None:
        notes.append(f"At most {about.maximum:.15g}.")
    if about.keys:
        notes.append(f"In YAML also {_code(about.keys)}.")
    notes += ["**Secret.**"] * about.secret + ["**Live.**"] * about.live
    default = (
        "" if declaration.default in ("", ()) else f"`{declaration.format(declaration.default)}`"
    )
    names = f"{_code(declaration.flags)}<br>{_code(declaration.variables)}"
    cells = (f"`{declaration.name}`", default, " ".join(notes), names)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def page() -> str:
    tables: dict[str, list[str]] = {}
    for name, declaration in DECLARATIONS.items():
        tables.setdefault(name.rpartition(".")[0] or "General", []).append(row(declaration))
    sections = ["\n".join([f"\n## {title}\n", HEADING, *rows]) for title, rows in tables.items()]
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n".join(sections) + "\n"


def _code(words: tuple[str, ...]) -> str:
    return ", ".join(f"`{word}`" for word in words)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
