"""The manual's pictures, from the demos: `python -m benchmarks.screenshots`."""

import tempfile
from pathlib import Path

from tests.support.driving import Server, chromium, open_page, settle

_IMAGES = Path(__file__).parents[1] / "docs" / "images"
_VIEWS = {
    "overview": "?study=demo-coverage",
    "batches": "batches?study=demo-coverage&way=Documents",
    "agreement": "agreement?study=demo-editorials&agreement=Per+round",
    "plan": "plan?study=demo-coverage&margin=1.5",
    "judge": "judge?study=demo-coverage",
    "compare": "compare?study=demo-coverage&groups=outlet",
    "curves": "curves?study=demo-testimony",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "home") as server, chromium() as browser:
        for name, view in _VIEWS.items():
            page = open_page(browser, f"{server.url}/{view}", viewport={"width": 1280, "height": 800})
            settle(page)
            page.wait_for_timeout(1000)  # a chart is drawn after its page
            page.screenshot(path=_IMAGES / f"{name}.png")
            page.context.close()


if __name__ == "__main__":
    main()
