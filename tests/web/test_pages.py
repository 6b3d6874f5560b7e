"""The whole path, in Chromium. With FLASHGYM_SCREENSHOTS, pictures of the pages go to that folder."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import flashgym
from support.commands import report
from support.games import catcher, input_logger

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 800}


@pytest.fixture
def page(serve):
    url, problems = serve().url, []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(base_url=url, viewport=DESKTOP)
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on(
            "request",
            lambda it: it.url.removeprefix("blob:").startswith(url) or problems.append(it.url),
        )
        yield page
        browser.close()
    assert not problems


def look(page, name):
    for width, size in (("phone", PHONE), ("desktop", DESKTOP)):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
        if folder := os.environ.get("FLASHGYM_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{width}.png")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_upload_play_pick_a_reward_and_train(page):
    page.goto("/")
    page.set_input_files(
        "[type=file]", {"name": "<i>catcher.swf", "mimeType": "a/b", "buffer": catcher()}
    )
    expect(page.locator("#probed")).to_contain_text("How sure")
    expect(page.locator(".curtain")).to_have_text("Click the game to play")

    def value(path):
        return page.locator("#variables tr").filter(has=page.get_by_text(path, exact=True))

    page.fill("#filter", "player._x")
    expect(value("_root.player._x").locator(".number")).to_have_text(re.compile("^30"))
    page.click("canvas")
    page.keyboard.down("ArrowRight")
    expect(value("_root.player._x").locator(".number")).to_have_text(re.compile("^60"))
    page.keyboard.up("ArrowRight")
    page.fill("#filter", "")
    click(page, "risen")
    expect(value("_root.highScore")).to_have_count(0)
    click(page, "Start episodes here")
    expect(page.locator("#note")).to_contain_text("Episodes will start here")
    value("_root.player._x").get_by_text("Reward").click()
    expect(page.locator("[name=reward]")).to_have_value("x")
    page.fill("[name=end]", "x = 0")
    click(page, "Save the manifest")
    expect(page.locator("#note")).to_contain_text("is not a formula")
    page.fill("[name=end]", "x < 20")
    page.fill("[name=name]", "right")
    click(page, "Save state")
    expect(page.locator("#note")).to_contain_text('state="right"')
    click(page, "Save the manifest")
    expect(page.locator("#note")).to_contain_text("The manifest is saved")
    with page.expect_download() as download:
        click(page, "Download this replay")
    assert report("replay", download.value.path())["steps"] == 0
    look(page, "studio")
    for options in ({}, {"state": "right"}):
        with flashgym.make("Flash/ICatcher-v0", **options) as env:
            assert env.reset()[1]["x"] == 60
            assert list(env.manifest.rewards) == ["x"]

    page.get_by_text("Train an agent").click()
    page.select_option("[name=algo]", "q")
    look(page, "runs")
    click(page, "Start")
    expect(page.locator("#episodes")).not_to_have_text("0")
    page.wait_for_function("() => document.querySelector('video').videoWidth > 0")
    look(page, "run")
    click(page, "Stop")
    expect(page.locator("#status")).to_have_text("stopped")

    page.goto("/?q=catcher")
    expect(page.locator(".cards li")).to_have_count(1)
    page.goto("/")
    page.wait_for_function(
        "() => [...document.images].slice(0, 5).every(each => each.naturalWidth)"
    )
    look(page, "library")


def test_submit_play_as_a_human_and_see_the_ranks(page, home, tmp_path):
    report("contest", "run", "walk", home / "contests/runner.py", "--out", tmp_path / "a.entry")
    page.goto("/contests")
    page.get_by_role("link", name="Walk").click()
    page.get_by_text("Play it yourself").click()
    expect(page.locator("#level")).to_have_text("walker")
    page.click("canvas")
    expect(page.locator("#ending")).to_have_text("Over: out of time")
    page.fill("[name=entrant]", "Grace")
    look(page, "human")
    click(page, "Enter as a human baseline")
    expect(page.locator("#rank")).to_have_text("1")

    page.goto("/contests/walk")
    page.fill("[name=entrant]", "Ada <3")
    page.set_input_files("[type=file]", tmp_path / "a.entry")
    click(page, "Submit")
    expect(page.locator("#rank")).to_have_text("1")
    page.wait_for_function("() => document.querySelector('video').videoWidth > 0")
    look(page, "entry")
    page.goto("/contests/walk")
    expect(page.locator("#board tbody tr")).to_have_text(
        [re.compile(r"1\s*Ada <3 Beats the humans\s*runner\s*9,500.0")]
    )
    look(page, "board")
    page.get_by_text("Ada <3").click()
    expect(page.locator(".cards")).to_contain_text("Rank 1 of 1")
    look(page, "entrant")
    page.goto("/contests")
    look(page, "contests")


def test_the_pad_the_wheel_and_function_keys_reach_the_game(page, game_folder):
    (outcome,) = report("games", "import", game_folder(*input_logger()))
    page.goto(f"/games/{outcome['id']}")
    expect(page.locator(".curtain")).to_have_text("Click the game to play")
    page.fill("#filter", "log")
    page.click("canvas")
    log = page.locator("#variables tr").filter(has=page.get_by_text("_root.log", exact=True))
    for key, code in {"NumpadAdd": 107, "Minus": 189, "F1": 112, "Tab": 9, "Home": 36}.items():
        page.keyboard.press(key)
        expect(log).to_contain_text(re.compile(rf"\b{code} "))
    page.mouse.wheel(0, 200)
    expect(log).to_contain_text("wheel-3 wheel-3")
    page.mouse.down()
    page.mouse.down(button="right")
    expect(log).to_contain_text("menu")
