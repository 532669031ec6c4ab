import re

import numpy as np
import pytest

from edgetrack.analytics import Standing
from edgetrack.pipeline.site import read_site
from tests.support import scenes
from tests.support.browser import PATIENCE, chromium

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.once

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True, "device_scale_factor": 2}
FIRST_TRACK, LINE, RED = (102, 145, 255), (255, 194, 51), (205, 10, 10)
# Whether a pixel within `reach` of a point of the scene has about this colour.
SHOWS = """([place, x, y, reach, colour]) => {
  const canvas = document.querySelectorAll("canvas")[place], zoom = canvas.width / 320;
  const square = [x - reach, y - reach, 2 * reach, 2 * reach].map((value) => value * zoom);
  const { data } = canvas.getContext("2d").getImageData(...square);
  return data.some((_, at) => at % 4 === 0 && colour.every((part, k) => Math.abs(data[at + k] - part) < 40));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens tabs, none of which may throw or ask for anything but the page's own files."""
    faults, contexts = [], []

    def open_tab(run, **device):
        contexts.append(browser.new_context(**device))
        tab = contexts[-1].new_page()
        tab.set_default_timeout(PATIENCE)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        tab.on("request", lambda request: request.url.startswith(run.page.url) or faults.append(request.url))
        tab.goto(run.page.url)
        return tab

    yield open_tab
    for context in contexts:
        context.close()
    assert not faults


def shows(tab, point, colour, place=0):
    return tab.evaluate(SHOWS, [place, *map(float, point), 2, colour])


def wait_for_scene(tab, index, place=0):
    expect(tab.locator("canvas").nth(place)).to_be_visible()
    centre = scenes.true_boxes(index)["red"].reshape(2, 2).mean(0)
    for _ in range(PATIENCE // 50):
        if shows(tab, centre, RED, place):
            return
        tab.wait_for_timeout(50)
    pytest.fail(f"frame {index} never showed")


def on_screen(tab, x, y):
    """From pixels of the source."""
    box = tab.locator("canvas").first.bounding_box()
    return box["x"] + x / 1920 * box["width"], box["y"] + y / 1440 * box["height"]


def drag(tab, start, end):
    tab.mouse.move(*on_screen(tab, *start))
    tab.mouse.down()
    tab.mouse.move(*on_screen(tab, *end))
    tab.mouse.up()


def download(tab, folder):
    tab.wait_for_function("() => !document.getElementById('download').disabled")
    with tab.expect_download() as saved:
        tab.click("#download")
    saved.value.save_as(folder / "site.toml")
    return read_site(folder / "site.toml").cameras[0]


def test_it_shows_boxes_on_their_picture_with_arrows_counts_and_names_as_text(run, visit):
    markup = "<img src=x onerror=document.title=1>"
    door = Standing(
        "line", markup, [(1500, 200), (1500, 1000)], {("in", markup): 1200, ("in", "b"): 34, ("out", "b"): 5}
    )
    run.report(shapes=[door], fps=24.96)
    run.report(markup, state="down", detail=markup)
    run.problems.append(markup)
    tab = visit(run)
    for index in (0, 30):
        run.show(index, label=markup)
        wait_for_scene(tab, index)
        x1, y1, x2, y2 = scenes.true_boxes(index)["red"]
        assert all(shows(tab, point, FIRST_TRACK) for point in ((x1, y2), (x2, y2), (x2, y1 + 20)))
    assert not shows(tab, scenes.true_boxes(0)["red"][2:], FIRST_TRACK)
    assert shows(tab, (240, 100), LINE)  # walking down the screen, the right hand is on its left
    assert not shows(tab, (260, 100), LINE)
    expect(tab.locator(".figure")).to_have_text(["1,234in", "5out"])
    expect(tab.locator("footer").first).to_contain_text("25.0 FPS")
    expect(tab.locator(".state")).to_have_text(["1 of 2 live", "Live", "Down"])
    for selector in ("#problems", ".card h2", ".detail", ".what b"):
        expect(tab.locator(selector).last).to_have_text(markup)
    assert tab.locator("main img").count() == 0


def test_twelve_streams_all_move_and_those_out_of_sight_cost_nothing(run, visit):
    names = ["gate", *(f"ß {number}&=" for number in range(11))]
    for name in names:
        run.report(name)
        run.show(0, name)
    tab = visit(run, viewport={"width": 500, "height": 600})
    wait_for_scene(tab, 0)
    assert {name for name, _ in run.conversions} <= set(names[:3])
    tab.set_viewport_size({"width": 1400, "height": 2000})
    for name in names:
        run.show(30, name)
    for place in range(12):
        wait_for_scene(tab, 30, place)


def test_a_drawing_becomes_a_site_file_in_pixels_of_the_source(run, visit, tmp_path):
    tab = visit(run)
    tab.click("text=Draw")
    tab.click("text=Add line")
    drag(tab, (300, 200), (1500, 400))
    tab.fill(".name", 'the "door"')
    tab.click("text=Flip")
    tab.click("text=Add zone")
    for corner in [(200, 700), (1000, 700), (200, 1300), (1000, 1300), (200, 700)]:
        tab.mouse.click(*on_screen(tab, *corner))
    expect(tab.locator("#refusal")).to_contain_text("crosses itself")
    expect(tab.locator("#download")).to_be_disabled()
    drag(tab, (200, 1300), (2100, 1000))  # past the edge
    camera = download(tab, tmp_path)
    assert camera.lines[0].name == 'the "door"'
    assert np.allclose(camera.lines[0].points, [(1500, 400), (300, 200)], atol=4)
    assert np.allclose(camera.zones[0].points, [(200, 700), (1000, 700), (1920, 1000), (1000, 1300)], atol=4)


def test_a_phone_signs_in_and_draws_by_touch(serve, visit, tmp_path):
    token = "correct-horse+battery&staple"
    run = serve(token=token)
    run.report(shapes=[Standing("line", "w" * 64, [(0, 0), (99, 99)], {})])
    tab = visit(run, **PHONE)
    tab.fill("#token", "a guess")
    tab.tap("text=Sign in")
    expect(tab.get_by_text("That is not the token")).to_be_visible()
    tab.fill("#token", token)
    tab.tap("text=Sign in")
    expect(tab.locator(".what")).to_be_visible()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    for button in ("Draw", "Delete", "Add line"):
        tab.get_by_role("button", name=button).tap()
    for end in [(300, 900), (1600, 1000)]:
        tab.touchscreen.tap(*on_screen(tab, *end))
    expect(tab.locator("#site")).to_have_value(re.compile("line1"))
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    [line] = download(tab, tmp_path).lines
    assert np.allclose(line.points, [(300, 900), (1600, 1000)], atol=8)


def test_an_open_tab_outlasts_a_restart(serve, run, visit):
    run.show(30)
    tab = visit(run)
    wait_for_scene(tab, 30)
    run.page.__exit__()
    expect(tab.locator("#health")).to_have_text("No connection")
    again = serve(str(run.page.port))
    again.report("yard")
    again.show(0)
    expect(tab.locator("#health")).to_have_text("2 of 2 live")
    wait_for_scene(tab, 0)
