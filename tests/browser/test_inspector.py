"""Each of the inspector's pages."""

import json
import subprocess
import tempfile

from pages import ERGO, ROOT, PageTest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=document.title='hacked'>"


class Inspector(PageTest):
    def picture(self):
        return self.browser.execute_script("return document.querySelector('canvas.ramps').toDataURL()")

    def test_from_the_world_list_to_an_agent_and_an_edit(self):
        self.serve("--demo=survival")
        self.browser.get(self.url)
        self.sees("table", "2,000")
        self.click("a[href='#world=demo']")
        self.click(".legend button", "drink")
        self.until(lambda: "drink" in self.text("#agents") and "explore" not in self.text("#agents"))
        self.click("canvas.map")
        self.sees(".node.lit", "Running")

        # A plan whose one ramp is done, and drops, every two seconds.
        self.click("main a[href*='plan=survival']")
        quick = "name = 'survival'\ninstant = ['sip']\n[[drive]]\nname = 'nap'\nuntil = 'done'\n"
        quick += f"[pattern.nap]\nsteps = {['sip'] * 60}\n"
        self.type_plan(quick.replace("until", "untill"))
        self.sees("#mistakes", "Line 5: unknown key untill")
        self.assertFalse(self.browser.find_element(By.ID, "apply").is_enabled())
        self.apply_plan(quick)
        self.browser.back()
        self.sees("#doing", "nap \u203a sip")
        before = self.picture()
        self.until(lambda: self.picture() != before)

        self.click("#pause")
        self.until(lambda: "behind" in self.text("#clock") and "loading" not in self.text("#clock"))
        tick, clock, graph = self.tick(), self.text("#clock"), self.text(".lanes")
        self.until(lambda: self.text("#clock") != clock)
        self.assertEqual((self.tick(), self.text(".lanes")), (tick, graph))
        self.click("#back")
        self.until(lambda: self.tick() == tick - 1 and self.text(".lanes") != graph)

    def test_a_click_on_the_zones_map_opens_the_character_there(self):
        self.serve("--demo")
        self.browser.get(f"{self.url}/#world=demo")
        for plan in ["zone_villager", "zone_guard", "zone_wolf", "zone_boss"]:
            self.sees(".legend", plan)
        self.assertIn("3,000", self.text(".figures"))
        # The middle of the map is the well of the 13th village.
        self.click("canvas.map")
        self.sees("h1", "of village 13")

    def test_the_graph_and_the_text_follow_each_other(self):
        self.serve()
        self.browser.get(f"{self.url}/#plan=guard")
        plan = "name = 'guard'\nsenses = { alarm = false }\n[[drive]]\nname = 'd' # Kept.\nsteps = ['walk', 'sit']\n"
        self.type_plan(plan)
        self.click(".node", "sit")
        self.click("#up")
        self.until(lambda: "['sit', 'walk']" in self.plan_text())
        self.type("#new-step", "wave" + Keys.ENTER)
        self.until(lambda: """['sit', "wave", 'walk']""" in self.plan_text())
        self.sees("#form", "wave")
        self.click("#remove")
        self.until(lambda: "wave" not in self.plan_text() + self.text(".lanes"))
        self.type("#new-drive", "run" + Keys.ENTER)
        self.sees("#form", "run")
        self.type("#new-key", "when" + Keys.ENTER)
        self.browser.switch_to.active_element.send_keys("ala")
        self.click(".CodeMirror-hint", "alarm")
        self.sees("#difference", '+when = "alarm"')
        self.assertIn("# Kept.", self.plan_text())
        while self.plan_text() != plan:
            self.click("#undo:enabled")
        self.until(lambda: "run" not in self.text(".lanes"))

    def test_names_stay_text(self):
        self.serve("--demo=survival")
        self.browser.get(f"{self.url}/#plan=survival")
        name = json.dumps(MARKUP)
        self.apply_plan(f"name = 'survival'\nsenses.{name} = [{name}]\n[[drive]]\nname = {name}\n")
        for place in ["#mistakes", ".lanes"]:
            self.sees(place, MARKUP)
        self.browser.get(f"{self.url}/#world=demo&agent=1")
        for place in ["#doing", "#senses", ".lanes"]:
            self.sees(place, MARKUP)
        with tempfile.TemporaryDirectory() as folder:
            self.ergo("worlds", "save", "demo", f"{folder}/saved")
            self.ergo("worlds", "load", MARKUP, f"{folder}/saved")

        self.browser.get(f"{self.url}/#")
        self.click("td a", MARKUP)
        for place in ["h1", ".legend", "#agents"]:
            self.sees(place, MARKUP)
        self.assertEqual(self.browser.find_elements(By.CSS_SELECTOR, "img[src=x]"), [])
        self.assertNotEqual(self.browser.title, "hacked")

    def test_arguments_ids_layers_and_tickets_are_shown(self):
        self.serve()
        self.ergo("worlds", "load", "w", ROOT / "tests/fixtures/format-2/golden/hounds.ergo")
        for agent, selector, words in [
            (1, "#doing", "attack \u203a chase (speed 1.5, target #50)"),
            (1, "#queues", "This agent has one"),
            (2, ".lanes", "waits for a ticket of the slot bite"),
            (3, ".layer", "voice: howl (line rage)"),
        ]:
            self.browser.get(f"{self.url}/#world=w&agent={agent}")
            self.sees(selector, words)
        self.assertIn("Paused by the game", self.text("main"))
        self.browser.get(f"{self.url}/#world=w")
        self.sees("#layers", "howl")

    def test_a_plan_is_edited_with_the_files_that_it_uses(self):
        self.serve()
        self.ergo("plans", "put", ROOT / "plans/characters/elite_guard.toml")
        self.browser.get(f"{self.url}/#plan=elite_guard")
        heading = "use = ['town_guard.toml']\nname = 'elite_guard'\n"
        self.type_plan(heading + "senses.called = 0")
        self.sees("#mistakes", "town_guard.toml, line")
        self.apply_plan(heading + "define.reach = 9")
        for words in ["for 2s..4s", "set called = false"]:
            self.sees(".lanes", words)
        self.assertIn("town_guard.toml", self.text(".tabs"))

    def test_one_undo_takes_back_a_change_to_two_files(self):
        self.serve()
        self.ergo("plans", "put", ROOT / "plans/characters/zone_guard.toml")
        self.browser.get(f"{self.url}/#plan=zone_guard")
        self.click(".node b", "patrol")
        self.click("#up")
        self.until(lambda: len(self.browser.find_elements(By.CSS_SELECTOR, "#difference h3")) == 2)
        self.click("#undo:enabled")
        self.sees("#difference", "None.")

    def test_the_graph_of_a_deep_plan_fits_the_window(self):
        self.serve()
        self.ergo("plans", "put", ROOT / "plans/characters/boss.toml")
        self.browser.get(f"{self.url}/#plan=boss")
        self.sees(".lanes", "breathe_fire")
        overflow = "const it = document.querySelector('.graph'); return [it.scrollWidth - it.clientWidth, innerWidth]"
        for width in [390, 1280, 700]:
            screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
            self.until(lambda width=width: self.browser.execute_script(overflow) == [0, width])

    def test_one_that_has_gone_is_told_from_the_next_with_its_id(self):
        self.serve("--demo")
        self.browser.get(f"{self.url}/#world=demo")
        self.sees("#found", "agents")

        def someone_has_gone():
            self.click("#gone")
            self.sees("#found", "left in the time")
            if self.text("#agents a"):
                return True
            self.click("#gone")
            self.sees("#agents", "Does")

        self.until(someone_has_gone)
        self.click("#agents a")
        self.sees("#notice", "its last tick in the world")
        self.click("#pause")
        self.sees("#notice", "a later agent with the same id")

    def test_a_token_is_given_as_the_password(self):
        self.serve("--set=read_token=a-long-enough-read-token")
        self.browser.get(self.url.replace("//", "//designer:a-long-enough-read-token@") + "/#plan=guard")
        self.type_plan("name = 'guard'\ndrive = [{ name = 'd' }]")
        self.click("#apply:enabled")
        self.sees("#outcome", "needs a manage token")

    def test_a_recording_is_scrubbed_in_the_same_pages(self):
        recording = ROOT / "tests/fixtures/format-1/match.ergorec"
        with subprocess.Popen([ERGO, "replay", "--inspect", recording], stdout=subprocess.PIPE, text=True) as replay:
            try:
                url = next(line for line in replay.stdout if line.startswith("Inspector: ")).split()[1]
                self.browser.get(f"{url}&agent=101")
                self.sees("main", "guard v2")
                self.click("#pause")
                self.until(lambda: " of " in self.text("#clock") and "loading" not in self.text("#clock"))
                self.scrub_to(int(self.browser.find_element(By.CSS_SELECTOR, "[type=range]").get_attribute("min")) + 1)
                self.sees("main", "guard v1")
                self.assertNotIn("behind", self.text("#clock"))
            finally:
                replay.terminate()
        self.assertEqual(replay.returncode, 0)
