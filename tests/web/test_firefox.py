"""What differs by browser, in Firefox. Playwright needs its own build, so this speaks BiDi."""

import json
import re
import shutil
import subprocess
import time
from contextlib import suppress
from itertools import count

import pytest

_NO_BACKGROUND_NETWORKING = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
TAB = "\ue004"


class Firefox:
    def __init__(self, connection):
        self._connection, self._ids = connection, count()
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._connection.recv(120))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def visit(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def value(self, expression):
        target = {"context": self.tab}
        found = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        return found.get("result", {}).get("value")

    def wait_for(self, selector):
        script = f"document.readyState == 'complete' && !!document.querySelector({selector!r})"
        for _ in range(600):
            with suppress(AssertionError):  # The page may be changing.
                if self.value(script):
                    return
            time.sleep(0.1)
        pytest.fail(f"{selector} did not appear")

    def type(self, keys):
        steps = [{"type": step, "value": key} for key in keys for step in ("keyDown", "keyUp")]
        self._perform("key", steps)

    def click(self, selector):
        """Near its corner, whatever lies over it."""
        element = f"document.querySelector({selector!r})"
        # Typing scrolls to the caret in the next frame, which would undo this scroll.
        self.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        self.value(f"{element}.scrollIntoView({{block: 'nearest'}})")
        place = {a: int(self.value(f"{element}.getBoundingClientRect().{a}")) + 8 for a in "xy"}
        presses = [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", **place}, *presses])

    def _perform(self, device, steps):
        source = {"type": device, "id": device, "actions": steps}
        self.send("input.performActions", context=self.tab, actions=[source])


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("firefox is not on PATH; on Debian, `apt-get install firefox-esr`")
    from websockets.sync.client import connect

    (profile := tmp_path / "profile").mkdir()
    settings = (f'user_pref("{k}", {json.dumps(v)});' for k, v in _NO_BACKGROUND_NETWORKING.items())
    (profile / "user.js").write_text("\n".join(settings))
    command = [program, "--headless", "--no-remote", "--profile", profile]
    with (
        (tmp_path / "firefox.log").open("w") as log,
        subprocess.Popen([*command, "--remote-debugging-port=0"], stderr=log) as process,
    ):
        try:
            for _ in range(1200):
                said = (tmp_path / "firefox.log").read_text()
                if (address := re.search(r"ws://127\.0\.0\.1:\d+\n", said)) or process.poll():
                    break
                time.sleep(0.1)
            assert address, said
            with connect(f"{address[0].strip()}/session", proxy=None, open_timeout=60) as opened:
                yield Firefox(opened)
        finally:
            process.kill()


def test_the_dialog_and_saving_after_back(book, site, firefox):
    skill = book.add("Pin the base image.").id
    book.add("Attach @notes.md to each release.")
    firefox.visit(site.server.url)
    firefox.type("jr")
    for _ in range(4):
        firefox.type(TAB)
        assert firefox.value(
            "!!document.querySelector('dialog[open]').contains(document.activeElement)"
        )
    firefox.click("[data-key=a]")
    assert firefox.value("!document.querySelector('dialog[open], :popover-open, .busy')")
    assert len(book.review()) == 1

    firefox.visit(f"{site.origin}/edit?id={skill}")
    firefox.click("[name=body]")
    firefox.type("Mine: ")
    firefox.click(".editor .primary")
    firefox.wait_for(".notice.done")
    book.update(skill, "Pin every image by digest.")
    firefox.value("history.back()")
    firefox.wait_for(".editor")
    firefox.click(".editor .primary")
    firefox.wait_for(".notice, [data-overwrites]")
    assert book.get(skill).body == "Pin every image by digest."
    assert "Mine: " in firefox.value("document.querySelector('[name=body]').value")
