import json
import re
from pathlib import Path

import pytest

from robonix_pilot.core.language import LANGUAGES
from robonix_pilot.ui import wording

STATIC = Path(wording.__file__).parent / "web" / "static"


def english():
    scripts = [path for path in STATIC.rglob("*.js") if "vendor" not in path.parts]
    marked = re.findall(r'\b(?:t|later)\(\s*"([^"]*)"', "".join(p.read_text() for p in scripts))
    tables = [one.values() if isinstance(one, dict) else [one] for one in vars(wording).values()]
    labels = [one.words for table in tables for one in table if isinstance(one, wording.Label)]
    return {*marked, *labels}


@pytest.mark.parametrize("language", [one for one in LANGUAGES if one != "en"])
def test_the_console_has_every_text_in_each_of_the_pilots_languages(language):
    catalogue = json.loads((STATIC / "locale" / f"{language}.json").read_text())
    assert set(catalogue) == english()
    for text, translated in catalogue.items():
        assert set(re.findall(r"{\w+}", translated)) == set(re.findall(r"{\w+}", text)), text
