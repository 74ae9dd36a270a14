"""Make docs/images/demo.png: `./run exec python tools/demo_picture.py [DEMO FLAGS]`.

It is the top of the demo's own report, in headless Chromium. The model is the scripted one, as the
picture says, unless `--model` names another.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2

ROOT = Path(__file__).resolve().parents[1]
TARGET = ROOT / "docs" / "images" / "demo.png"
SIZE = (1120, 876)
MAX_BYTES = 150_000


def main() -> None:
    sys.path.insert(0, str(ROOT / "test"))
    from support import browser

    if not browser.CHROMIUM:
        raise SystemExit("there is no Chromium on PATH")
    with tempfile.TemporaryDirectory() as folder:
        page, screenshot = Path(folder, "demo.html"), Path(folder, "demo.png")
        demo = [sys.executable, "-m", "robonix_pilot", "demo", "--model", "scripted"]
        subprocess.run([*demo, "--report", str(page), *sys.argv[1:]], check=True)
        browser.render(page, screenshot, *SIZE)
        picture = cv2.imread(str(screenshot))
    png = cv2.imencode(".png", picture, [cv2.IMWRITE_PNG_COMPRESSION, 9])[1].tobytes()
    if len(png) > MAX_BYTES:
        raise SystemExit(f"the picture has {len(png)} bytes, which is too many for a README")
    TARGET.write_bytes(png)
    print(f"wrote {TARGET}: {len(png)} bytes")


if __name__ == "__main__":
    main()
