"""The inspector in headless Chromium, against the real server. tests/browser/run.sh runs it."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import jsonschema
import tomllib
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

ROOT = Path(__file__).resolve().parents[2]
ERGO = os.environ["ERGO_BINARY"]
MARKUP = "<img src=x onerror=document.title='hacked'>"


def start_browser(*arguments):
    options = webdriver.ChromeOptions()
    offline = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    for argument in ["--headless=new", "--no-sandbox", "--window-size=1360,1000", *offline, *arguments]:
        options.add_argument(argument)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)


def start_server(*flags):
    """Returns the process, its gRPC address and the inspector's."""
    command = [ERGO, "serve", "--in-memory", "--until-stdin-ends", "--listen=127.0.0.1:0", "--http=127.0.0.1:0"]
    pipe = subprocess.PIPE
    server = subprocess.Popen([*command, "--set=log=error", *flags], stdin=pipe, stdout=pipe, text=True)
    return server, *(server.stdout.readline().split()[1] for _ in range(2))


class Inspector(unittest.TestCase):
    def setUp(self):
        self.browser = start_browser()
        self.addCleanup(self.browser.quit)

    def serve(self, *flags):
        server, self.grpc, self.url = start_server(*flags)
        self.addCleanup(server.communicate)

    def ergo(self, *arguments):
        subprocess.run([ERGO, *arguments, "--server", self.grpc], check=True, stdout=subprocess.DEVNULL)

    def until(self, condition):
        return WebDriverWait(self.browser, 60, poll_frequency=0.02).until(lambda _: condition())

    def text(self, selector):
        return self.browser.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def click(self, selector):
        self.until(lambda: self.browser.find_elements(By.CSS_SELECTOR, selector))[0].click()

    def picture(self):
        return self.browser.execute_script("return document.querySelector('canvas').toDataURL()")

    def type_plan(self, text):
        self.until(lambda: self.text("#mistakes"))
        script = "const it = document.querySelector('textarea'); it.value = arguments[0];"
        self.browser.execute_script(script + "it.dispatchEvent(new Event('input'))", text)

    def apply_plan(self, text):
        self.type_plan(text)
        self.click("#apply:enabled")
        self.until(lambda: "Applied" in self.text("#outcome"))

    def assert_no_script_failed(self):
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], [])

    def test_from_the_world_list_to_an_agent_and_an_edit(self):
        self.serve("--demo=survival")
        self.browser.get(self.url)
        self.until(lambda: "2,000" in self.text("table"))
        self.click("a[href='#world=demo']")
        self.until(lambda: "drink" in self.text(".legend"))
        self.click("canvas.map")
        self.until(lambda: "Running" in self.text("#drives"))

        # A plan whose one ramp is done, and drops, every two seconds.
        self.click("main a[href*='plan=survival']")
        quick = "name = 'survival'\ninstant = ['sip']\n[[drive]]\nname = 'nap'\nuntil = 'done'\n"
        quick += f"[pattern.nap]\nsteps = {['sip'] * 60}\n"
        self.type_plan(quick.replace("until", "untill"))
        self.until(lambda: "Line 5: unknown key `untill`" in self.text("#mistakes"))
        self.assertEqual(self.text(".gutter .error"), "5")
        self.assertFalse(self.browser.find_element(By.ID, "apply").is_enabled())
        self.apply_plan(quick)
        self.browser.back()
        self.until(lambda: self.text("#doing") == "nap \u203a sip")
        self.assertIn("sip", self.text("ul ul ul .lit"))

        def activation():
            return float(self.text("#drives td:nth-child(2)"))

        before = self.picture()
        self.until(lambda: activation() < 3)
        self.until(lambda: activation() > 5)
        self.until(lambda: activation() < 3)
        self.assertNotEqual(self.picture(), before)

        self.click("#pause")
        self.until(lambda: "behind" in self.text("#clock"))
        paused, clock, picture = activation(), self.text("#clock"), self.picture()
        self.until(lambda: self.text("#clock") != clock)
        self.assertEqual((activation(), self.picture()), (paused, picture))
        scrub = "const it = document.querySelector('[type=range]'); it.value -= 5; it.dispatchEvent(new Event('input'))"
        self.browser.execute_script(scrub)
        self.until(lambda: activation() != paused)
        self.assert_no_script_failed()

    def test_a_click_on_the_zones_map_opens_the_character_there(self):
        self.serve("--demo")
        self.browser.get(f"{self.url}/#world=demo")
        plans = ["zone_villager", "zone_guard", "zone_wolf", "zone_boss"]
        self.until(lambda: all(plan in self.text(".legend") for plan in plans))
        self.assertIn("3,000", self.text(".figures"))
        # The middle of the map is the well of the 13th village, and each village has 120 characters.
        self.click("canvas.map")
        self.until(lambda: "Running" in self.text("#drives"))
        self.assertIn(int(self.browser.current_url.split("agent=")[1]), range(12 * 120 + 1, 13 * 120 + 1))
        self.assert_no_script_failed()

    def test_names_stay_text(self):
        self.serve("--demo=survival")
        self.browser.get(f"{self.url}/#plan=survival")
        name = json.dumps(MARKUP)
        self.apply_plan(f"name = 'survival'\nsenses.{name} = [{name}]\n[[drive]]\nname = {name}\n")
        self.assertIn(MARKUP, self.text("#mistakes"))
        self.browser.get(f"{self.url}/#world=demo&agent=1")
        self.until(lambda: self.text("#doing") == MARKUP)
        with tempfile.TemporaryDirectory() as folder:
            self.ergo("worlds", "save", "demo", f"{folder}/saved")
            self.ergo("worlds", "load", MARKUP, f"{folder}/saved")

        self.browser.get(f"{self.url}/#")
        for link, shown in [("td a", ".legend"), ("", "h1")]:
            self.until(lambda: MARKUP in self.text("main"))
            if link:
                self.click(link)
            self.until(lambda shown=shown: MARKUP in self.text(shown))
        self.assertEqual(self.browser.find_elements(By.CSS_SELECTOR, "img[src=x]"), [])
        self.assertNotEqual(self.browser.title, "hacked")
        self.assert_no_script_failed()

    def test_arguments_ids_layers_and_tickets_are_shown(self):
        self.serve()
        self.ergo("worlds", "load", "w", ROOT / "tests/fixtures/format-2/golden/hounds.ergo")
        for agent, selector, words in [
            (1, "#doing", "attack \u203a chase (speed 1.5, target #50)"),
            (2, "#drives", "waits for a ticket of the slot bite"),
            (3, ".layer", "voice: howl (line rage)"),
        ]:
            self.browser.get(f"{self.url}/#world=w&agent={agent}")
            self.until(lambda selector=selector, words=words: words in self.text(selector))
        self.assertIn("Paused by the game", self.text("main"))
        self.browser.get(f"{self.url}/#world=w")
        self.until(lambda: "howl" in self.text("#layers"))
        self.assert_no_script_failed()

    def test_a_plan_is_edited_with_the_files_that_it_uses(self):
        self.serve()
        self.ergo("plans", "put", ROOT / "plans/characters/elite_guard.toml")
        self.browser.get(f"{self.url}/#plan=elite_guard")
        heading = "use = ['town_guard.toml']\nname = 'elite_guard'\n"
        self.type_plan(heading + "senses.called = 0")
        self.until(lambda: "town_guard.toml, line" in self.text("#mistakes"))
        self.apply_plan(heading + "define.reach = 9")
        for words in ["for 2s..4s", "set called = false", "Uses town_guard.toml"]:
            self.assertIn(words.lower(), self.text("main").lower())
        self.assert_no_script_failed()

    def test_a_token_is_given_as_the_password(self):
        self.serve("--set=read_token=a-long-enough-read-token")
        self.browser.get(self.url.replace("//", "//designer:a-long-enough-read-token@") + "/#plan=guard")
        self.type_plan("name = 'guard'\ndrive = [{ name = 'd' }]")
        self.click("#apply:enabled")
        self.until(lambda: "needs a manage token" in self.text("#outcome"))

    def test_a_recording_opens_in_the_same_pages(self):
        recording = ROOT / "tests/fixtures/format-1/match.ergorec"
        with subprocess.Popen([ERGO, "replay", "--inspect", recording], stdout=subprocess.PIPE, text=True) as replay:
            try:
                url = next(line for line in replay.stdout if line.startswith("Inspector: ")).split()[1]
                self.browser.get(f"{url}&agent=101")
                self.until(lambda: "guard v2" in self.text("main"))
            finally:
                replay.terminate()
        self.assertEqual(replay.returncode, 0)


class Schema(unittest.TestCase):
    def test_it_takes_good_plans_and_refuses_bad_ones(self):
        schema = json.loads(subprocess.check_output([ERGO, "schema"]))
        folders = ["plans", "plans/characters", "plans/experiment", "fuzz/seeds/plan", "tests/fixtures/*/golden/**"]
        plans = [path for folder in folders for path in ROOT.glob(f"{folder}/*.toml")]
        self.assertGreater(len(plans), 18)
        for path in plans:
            jsonschema.validate(tomllib.loads(path.read_text()), schema)
        drives = [{"priorty": 1}, {"arbiter": "latch"}, {"every": "2 weeks"}, {"ramp": {"increment": 0}}]
        for drive in [*drives, {"delay": "2"}, {"steps": [{"do": "x", "wait": "1s"}]}, {"steps": [{"tries": 1}]}]:
            with self.assertRaises(jsonschema.ValidationError):
                jsonschema.validate({"name": "p", "drive": [{"name": "d", **drive}]}, schema)


if __name__ == "__main__":
    sys.exit(unittest.main())
