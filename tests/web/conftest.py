"""The real server on a free loopback port, with a plain client and a real browser for it."""

import html
import re
import shutil
import threading
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlencode, urlsplit

import pytest

from skillbook.web.app import ReviewServer

_NO_BACKGROUND_NETWORKING = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@dataclass
class Answer:
    status: int
    headers: HTTPMessage
    html: str

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]*>", "", self.html)).split())

    @property
    def form(self):
        """The editor's fields, as a browser would send them."""
        inputs = re.findall(r'<input [^>]*?name="(\w+)" value="([^"]*)"', self.html)
        areas = re.findall(r'(?s)<textarea name="(\w+)"[^>]*>\n?(.*?)</textarea>', self.html)
        return {name: html.unescape(value).replace("\n", "\r\n") for name, value in inputs + areas}


class Client:
    def __init__(self, server):
        self.server, address = server, urlsplit(server.url)
        self.host, self.token = address.netloc, address.query.removeprefix("token=")
        self.origin, self.cookie = f"http://{self.host}", f"skillbook-{address.port}={self.token}"

    def send(self, method, path, body=None, **headers):
        with closing(HTTPConnection(self.host)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def get(self, path, **query):
        return self.send(
            "GET", path + (f"?{urlencode(query)}" if query else ""), Cookie=self.cookie
        )

    def post(self, path, **form):
        answer = self.send("POST", path, urlencode(form), Cookie=self.cookie, Origin=self.origin)
        if answer.status == 303:
            return self.get(answer.headers["Location"].partition("#")[0])
        return answer


@pytest.fixture
def site(book, monkeypatch):
    monkeypatch.setattr("skillbook.web.searching._WAIT_SECONDS", 600)
    server = ReviewServer(book)
    thread = threading.Thread(target=server.run)
    thread.start()
    yield Client(server)
    server.stop()
    thread.join()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH; on Debian, `apt-get install chromium`")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_NO_BACKGROUND_NETWORKING)


@pytest.fixture
def page(browser, site):
    """Fails its test if a page's script throws, or the content policy has to stop anything."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    faults = []
    with browser.new_context(base_url=site.origin) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults


@pytest.fixture
def visit(site, page):
    page.goto(site.server.url)
    return page.goto


@pytest.fixture
def review_everything(book, git):
    """A function that, from then on, has every new or changed text held."""

    def switch():
        config = book.path / "skillbook.toml"
        config.write_text(re.sub('(?m)^review = "held"', 'review = "all"', config.read_text()))
        git(book.path, "commit", "-am", "Review everything")

    return switch
