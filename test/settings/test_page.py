import runpy
from pathlib import Path


def test_the_settings_page_is_current():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "settings_page.py"))
    written = tool["PAGE"].read_text(encoding="utf-8")
    assert written == tool["page"](), "run: ./run exec python tools/settings_page.py"
