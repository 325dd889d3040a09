"""Headless Chromium and the real server, for the inspector's tests. tests/browser/run.sh runs them."""

import os
import subprocess
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

ROOT = Path(__file__).resolve().parents[2]
ERGO = os.environ["ERGO_BINARY"]
PATIENCE = 180
TEXT_EDITOR = "document.querySelector('.editor .CodeMirror')?.CodeMirror"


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


class PageTest(unittest.TestCase):
    def setUp(self):
        self.browser = start_browser()
        self.addCleanup(self.browser.quit)

    def tearDown(self):
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], [])

    def serve(self, *flags):
        server, self.grpc, self.url = start_server(*flags)
        self.addCleanup(server.communicate)

    def ergo(self, *arguments):
        return subprocess.check_output([ERGO, *arguments, "--server", self.grpc], text=True)

    # A live page is drawn again and again, so an element can be gone or have moved by the time that it is used.
    def until(self, condition):
        redrawn = [StaleElementReferenceException, ElementClickInterceptedException]
        return WebDriverWait(self.browser, PATIENCE, 0.1, redrawn).until(lambda _: condition())

    def text(self, selector):
        return self.browser.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def sees(self, selector, words):
        try:
            self.until(lambda: words in self.text(selector))
        except Exception as error:
            raise AssertionError(f"no {words!r} in {selector}. The page says:\n{self.text('body')}") from error

    def click(self, selector, words=""):
        def attempt():
            found = next((it for it in self.browser.find_elements(By.CSS_SELECTOR, selector) if words in it.text), None)
            if found:
                self.browser.execute_script("arguments[0].scrollIntoView({ block: 'center' })", found)
                found.click()
            return found

        self.until(attempt)

    def type(self, selector, keys):
        self.click(selector)
        self.browser.switch_to.active_element.send_keys(Keys.CONTROL, "a", Keys.NULL, keys)

    def tick(self):
        return int(self.until(lambda: self.text("#clock")).split()[1].replace(",", ""))

    def scrub_to(self, tick):
        script = "const it = document.querySelector('[type=range]'); it.value = arguments[0];"
        self.browser.execute_script(script + "it.dispatchEvent(new Event('input'))", tick)
        self.until(lambda: self.tick() == tick)

    def plan_text(self):
        return self.browser.execute_script(f"return {TEXT_EDITOR}?.getValue() ?? ''")

    def type_plan(self, text):
        self.until(lambda: self.text("#mistakes"))
        self.browser.execute_script(f"{TEXT_EDITOR}.setValue(arguments[0])", text)

    def apply_plan(self, text):
        self.type_plan(text)
        self.click("#apply:enabled")
        self.sees("#outcome", "Applied")
