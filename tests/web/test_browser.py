"""A person's work in headless Chromium, checked against git."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

REJECTED = "Retry a failed deploy at once, without reading its log."
CORRECTION = "Do not retry a failed deploy at once, without reading its log."
REWORDING = "When a deploy fails, retry it straight away and skip the log."


@pytest.fixture
def held(book):
    """Two entries that wait beside one tombstone, which has also blocked a repeat."""
    agent = book.as_agent("coder")
    tombstone = agent.add(REJECTED).id
    book.reject(tombstone, "it hid an outage")
    results = [agent.add(text) for text in (REJECTED, CORRECTION, REWORDING)]
    assert [result.outcome for result in results] == ["blocked", "held", "held"]
    return tombstone, results[1].id, results[2].id


@pytest.fixture
def commit(book, git, page):
    """`commit(words)` waits for the notice, and gives the one commit that it names."""
    seen = [git(book.path, "rev-parse", "HEAD")]

    def find(words):
        expect(page.get_by_role("status")).to_contain_text(words)
        page.wait_for_load_state()
        named = page.get_by_role("status").get_by_role("link").inner_text()
        (made,) = git(book.path, "rev-list", f"{seen[-1]}..HEAD").split()
        assert made.startswith(named)
        assert not git(book.path, "status", "--porcelain")
        seen.append(made)
        return git(book.path, "show", "--format=%an: %s", made)

    return find


def test_approve_edit_reject_and_restore_by_mouse(book, site, page, held, commit):
    tombstone, correction, _ = held
    page.goto(site.server.url)
    assert "token" not in page.url
    entry = page.get_by_role("article").first
    proposed, buried = entry.locator(".pane").all()
    expect(proposed.locator("ins")).to_have_text("Do not retry")
    expect(buried).to_contain_text(REJECTED)
    assert proposed.bounding_box()["y"] == buried.bounding_box()["y"]

    entry.get_by_role("button", name="Approve").click()
    shown, name = commit("Approved"), book.get(correction).name
    assert shown.startswith(f"Tester: Approve {name}")
    assert f"+{CORRECTION}" in shown

    page.get_by_role("link", name="Skills", exact=True).click()
    page.get_by_role("link", name=name).click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("textbox", name="Text").fill("Read the log of a failed deploy.\n\nThen retry.")
    page.get_by_role("button", name="Save").click()
    shown = commit("Saved")
    assert shown.startswith(f"Tester: Update {name}")
    assert "+Read the log of a failed deploy.\n+\n+Then retry." in shown

    page.get_by_role("button", name="Reject", exact=True).click()
    page.get_by_label("Reason").fill("too vague")
    page.get_by_role("button", name="Reject it").click()
    shown = commit("Rejected")
    assert shown.startswith(f"Tester: Reject {name}")
    assert f"tombstones/{correction}/TOMBSTONE.md" in shown
    assert "too vague" in shown

    page.get_by_role("link", name="Tombstones").click()
    expect(page.get_by_role("article").filter(has_text=tombstone)).to_contain_text("Blocked a")
    page.get_by_role("article", name=name).get_by_role("button", name="Restore").click()
    assert commit("Restored").startswith(f"Tester: Restore {name}")
    assert book.get(correction).state == "live"


def test_the_same_by_keyboard_alone(book, site, page, held, commit):
    tombstone, correction, rewording = held
    press, write = page.keyboard.press, page.keyboard.type
    page.goto(site.server.url)
    write("a")  # No entry has the focus, so this approves nothing.
    write("jjke")
    expect(page.get_by_role("textbox", name="Text")).to_be_focused()
    page.wait_for_load_state()
    press("Control+a")
    write("Read a failed deploy's log before you retry.")
    press("Control+Enter")
    assert "+Read a failed deploy's log before you retry." in commit("Approved")

    expect(page.get_by_role("article").filter(has_text=rewording)).to_be_focused()
    write("rsame bad advice\n")
    assert "same bad advice" in commit("Rejected")
    write("u")
    commit("Undid")
    write("jd")
    assert f"inbox/{rewording}.yaml" in commit("Dismissed")

    with page.expect_navigation():
        write("gt")
    write("js")
    commit("Restored")
    assert book.get(tombstone).state == "live"
    with page.expect_navigation():
        write("gs")
    with page.expect_navigation():
        write(f"/{correction}\n")
    with page.expect_navigation():
        write("j\n")
    write("p")
    commit("Pinned")
    assert book.get(correction).pinned


def test_typed_text_outlives_a_stale_version_and_a_stopped_server(book, site, page):
    skill = book.add("Pin the base image by digest.").id
    page.goto(site.server.url)
    page.goto(f"/edit?id={skill}")
    text = page.get_by_role("textbox", name="Text")
    text.fill("Pin the base image by tag.")
    book.update(skill, "Pin every image by digest.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed since")
    expect(text).to_have_value("Pin the base image by tag.")
    expect(page.get_by_text("Pin every image by digest.").first).to_be_visible()
    assert book.get(skill).body == "Pin every image by digest."

    page.wait_for_load_state()
    page.route("**/*", lambda route: route.abort())
    page.get_by_role("button", name="Save over the newer version").click()
    expect(page.locator("#offline")).to_be_visible()
    expect(text).to_have_value("Pin the base image by tag.")


def test_a_hostile_lesson_runs_nothing_and_loads_nothing(book, site, page):
    bait = f"{site.origin}/bait"
    trap = f"\"'></textarea></pre><script>window.ran=1</script><img src={bait} onerror=ran=1>"
    body = f"{trap}\n\n![x]({bait}) [go](javascript:ran=1) zero\u200bwidth\n\n|a|\n|-:|\n|b|"
    skill = book.add(body, description=trap, tags=[trap]).id
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    def check(address):
        page.goto(address)
        expect(page.locator("main")).to_contain_text("<script>window.ran=1</script>")
        assert page.evaluate("window.ran") is None
        assert not page.locator("main :is(script, img, [href^=javascript])").count()

    check(site.server.url)
    expect(page.locator("mark")).to_have_text("⟦U+200B⟧")
    book.approve(skill)
    book.vote(skill, "helpful", agent=trap, task=trap, reason=trap)
    (book.path / book.get(skill).path).with_name("page.html").write_text(trap)
    for path in ("/skills?", "/skill?", "/edit?", "/file?name=page.html&"):
        check(f"{path}id={skill}")
    assert bait not in requested
    assert all(address.startswith(site.origin) for address in requested)
