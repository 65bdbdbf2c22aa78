"""Which pages are generated."""

from pathlib import Path

from docgen import command_line, course_file, library

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
_NOTICE = "<!-- scripts/reference writes this page from the code. Edit the code instead. -->\n"


def generated() -> dict[str, str]:
    """The text of each page, by its file's name."""
    pages = {
        "commands.md": command_line.commands_page(),
        "settings.md": command_line.settings_page(),
        "kindlab-toml.md": course_file.page(),
        "fixtures.md": library.fixtures_page(),
        "library.md": library.exports_page(),
    }
    return {name: "\n".join([_NOTICE, *blocks]) for name, blocks in pages.items()}
