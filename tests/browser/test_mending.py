"""From a tester's report to a mended plan and its test, on the demo."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from pages import ERGO, ROOT, PageTest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

SOUND, PLANTED = "foe_distance < reach", "foe_distance < reach - 2"
TICK_RATE = 20


class Mending(PageTest):
    def plant_the_mistake(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.plans = Path(shutil.copytree(ROOT / "plans/characters", f"{folder.name}/plans"))
        self.file = self.plans / "zone_guard.toml"
        self.sound_text = self.file.read_text()
        self.file.write_text(self.sound_text.replace(SOUND, PLANTED))

    # What a tester would say: who stood at a foe without striking, and when. A breakpoint finds that.
    def report(self):
        self.browser.get(f"{self.url}/#world=demo")
        self.type("#label", "guard 1 of village 1")
        self.click("#agents a", "guard 1 of")
        self.click("#scope option", "for any zone_guard")
        self.type("#condition", "helth < 20" + Keys.ENTER)
        self.sees("main", "did you mean health?")
        self.assertEqual(self.text("#breakpoints"), "")
        self.type("#condition", "foe_distance < 1 and doing('chase')" + Keys.ENTER)
        self.sees("#notice", "Held by a breakpoint")
        self.sees("#doing", "chase")
        label, tick = self.text("h1"), self.tick()
        self.click("#breakpoints button")
        # The game goes on while the view is held.
        self.until(lambda: json.loads(self.ergo("explain", "demo", label, "--json"))["tick"] >= tick + 20 * TICK_RATE)
        self.assertEqual(self.tick(), tick)
        return label, tick

    def run_tests(self):
        return subprocess.run([ERGO, "test", *self.plans.glob("*.test.toml")], capture_output=True, text=True)

    def test_a_guard_that_never_strikes_is_mended(self):
        self.plant_the_mistake()
        self.serve("--demo", f"--plans={self.plans}")
        label, tick = self.report()

        self.browser.get(f"{self.url}/#world=demo")
        self.type("#label", label)
        self.click("#agents a", label)
        self.sees("h1", label)
        self.click("#pause")
        self.until(lambda: "behind" in self.text("#clock") and "loading" not in self.text("#clock"))
        paused_on = self.tick()
        self.click("#back-far")
        self.click("#back-far")
        self.until(lambda: self.tick() == paused_on - 20 * TICK_RATE)
        self.scrub_to(tick)
        self.click(".node.passed", "strike")
        self.sees("#reason", f"when {PLANTED} does not hold")
        self.sees("#reason", "reach - 2 is 0")
        self.click("#senses button[name=foe_distance]")
        self.until(lambda: len(self.shown_charts()) == 2)

        self.click("main a[href*='plan=zone_guard']")
        self.click(".node", PLANTED)
        self.type(".field[data-key=when]", SOUND + Keys.ESCAPE)
        self.until(lambda: self.plan_text() == self.sound_text)
        self.sees("#difference", f'-  {{ when = "{PLANTED}"')
        self.sees("#foresight", "would have done otherwise")
        self.sees("#changes", "fight / strike")
        self.sees("#sharers", "Saving also changes zone_elite_guard. Only zone_guard")
        self.assertIn(PLANTED, self.file.read_text())

        self.browser.find_element(By.ID, "override").send_keys("With health")
        self.type("#override-value", "10")
        self.sees("#changes", "retreat")
        self.click("#foresight a")
        self.sees("#notice", "with your edit, and health held at 10")
        self.browser.back()
        self.sees("#changes", "retreat")
        self.click("#undo:enabled")
        self.until(lambda: self.plan_text() != self.sound_text)
        self.click("#redo:enabled")
        self.until(lambda: self.plan_text() == self.sound_text)

        self.click("#save:enabled")
        self.sees("#outcome", "also for zone_elite_guard. It is version 2 now")
        self.assertEqual(self.file.read_text(), self.sound_text)

        self.click("a", "Back to agent")
        self.sees("#doing", "chase")
        self.click("#make-test")
        self.sees("#test", "Saved as")
        self.assertIn("strike", next(self.plans.glob("*.test.toml")).read_text())
        passing = self.run_tests()
        self.assertEqual(passing.returncode, 0, passing.stdout + passing.stderr)
        self.file.write_text(self.sound_text.replace(SOUND, PLANTED))
        self.assertEqual(self.run_tests().returncode, 1)

    # The plan has no ramps, so there is no chart for them.
    def shown_charts(self):
        return [it for it in self.browser.find_elements(By.CSS_SELECTOR, ".charts canvas") if it.is_displayed()]
