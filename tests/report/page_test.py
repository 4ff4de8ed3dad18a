"""The report's page, in headless Chromium."""

import tempfile
import unittest
from pathlib import Path

import written_traces as written
from browser import Browser
from command import Case

RECORDED = Path(__file__).parent / "version_1"


class Page(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def tearDown(self):
        self.assertEqual(self.browser.faults(), [])
        requests = [
            sent["request"]["url"] for sent in self.browser.seen("Network.requestWillBeSent")
        ]
        self.assertEqual(requests, [(self.folder / "run.html").as_uri()])

    def show(self, trace):
        (self.folder / "run").write_bytes(trace)
        self.figures("report", self.folder / "run")
        self.browser.open(self.folder / "run.html")

    def text(self, selector):
        return self.browser.evaluate(f"document.querySelector({selector!r}).innerText")

    def view(self):
        view = self.browser.evaluate("document.getElementById('timeline').dataset.view")
        return [int(time) / written.MS for time in view.split()]

    def mouse(self, event, selector, across=0.5, **more):
        box = self.browser.evaluate(
            f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()"
        )
        x, y = box["x"] + across * box["width"], box["y"] + 10
        self.browser.call("Input.dispatchMouseEvent", type=event, x=x, y=y, **more)

    def click(self, selector, across=0.5):
        for event in ("mousePressed", "mouseReleased"):
            self.mouse(event, selector, across, button="left", clickCount=1)

    def pixel(self, across, y):
        canvas = "document.querySelector('canvas')"
        pixel = f"{canvas}.getContext('2d').getImageData({across} * {canvas}.width, {y}, 1, 1)"
        return self.browser.evaluate(f"[...{pixel}.data]")

    def boxes(self):
        return self.browser.evaluate(
            "d3.selectAll('#graph title').nodes().map(n => n.textContent.split(' ')[0])"
        )

    def test_the_timeline_marks_the_critical_path(self):
        self.show(written.diamond())
        self.assertEqual(self.view(), [0, 100])
        self.assertNotEqual(self.pixel(0.2, 10), self.pixel(0.5, 10))
        self.assertEqual(self.pixel(0.2, 32)[3], 0)
        red, green, _, opacity = self.pixel(0.5, 32)
        self.assertEqual((red > 2 * green, opacity), (True, 255))

    def test_the_timeline_zooms(self):
        self.show(written.diamond())
        self.click("#zoom-in")
        start, end = self.view()
        self.assertAlmostEqual(end - start, 100 / 3, places=3)
        self.mouse("mouseWheel", "canvas", deltaX=0, deltaY=-300)
        self.browser.call("Page.captureScreenshot")
        self.assertLess(self.view()[1] - self.view()[0], end - start)
        self.click("#zoom-all")
        self.assertEqual(self.view(), [0, 100])

    def test_choosing_a_task_shows_its_neighbours(self):
        self.show(written.diamond())
        self.assertIn("bottom", self.text("#chosen"))
        self.mouse("mouseMoved", "canvas", 0.2)
        self.assertEqual(self.text("#pointed"), "left (main.cpp:10): 20 ms from 10 ms")
        self.click("canvas", 0.2)
        self.assertEqual(self.boxes(), ["left", "top", "bottom"])
        self.click("#graph .task:nth-of-type(2)")
        self.assertIn("It follows 0 and is followed by 2. It is on the", self.text("#chosen"))
        self.click("#wanted-task")
        self.browser.call("Input.insertText", text="right")
        self.assertEqual(self.boxes(), ["right", "top", "bottom"])

    def test_the_verdict_and_the_tables_need_no_script(self):
        self.browser.call("Emulation.setScriptExecutionDisabled", value=True)
        self.addCleanup(self.browser.call, "Emulation.setScriptExecutionDisabled", value=False)
        self.show((RECORDED / "slow_creator.trace").read_bytes())
        self.assertEqual(self.browser.evaluate("typeof d3"), "undefined")
        self.assertIn("One slow creator", self.text("#verdict"))
        self.assertRegex(self.text("#kinds"), r"work\s+slow_programs.cpp:\d+\s+300\s")

    def test_every_recorded_run_is_drawn(self):
        whole = [trace.read_bytes() for trace in sorted(RECORDED.glob("*.trace"))]
        for trace in [*whole, whole[0][:12]]:
            self.show(trace)
            self.assertEqual(self.browser.faults(), [])
            self.assertGreater(self.browser.evaluate("d3.selectAll('#curve circle').size()"), 3)

    def test_users_text_runs_nothing(self):
        self.show(written.hostile())
        self.click("canvas", 0.05)
        self.assertIn("</script><img src=x", self.text("#chosen"))
        self.assertEqual(self.browser.evaluate("[window.pwned, document.images.length]"), [None, 0])


if __name__ == "__main__":
    unittest.main()
