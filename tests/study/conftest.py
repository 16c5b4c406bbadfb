"""Small workloads, and a reader for report pages."""

from html.parser import HTMLParser

import pytest

from slicebed.model.generate import preset


@pytest.fixture(scope="session")
def networks():
    return preset("virne").on("waxman:16:30").with_requests(count=25).draw(3)


@pytest.fixture(scope="session")
def chains():
    return preset("saddqn").with_requests(count=12).draw(3)


class Page(HTMLParser):
    """A report's text and elements. Reading it fails if it could run or load anything."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "iframe", "object", "embed")
        for name, value in attributes:
            assert not name.startswith("on")
            if name in ("src", "href", "xlink:href"):
                assert value.startswith(("#", "data:"))
        self.tags.append(tag)

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data.strip())


@pytest.fixture(scope="session")
def read_page():
    return Page
