"""What the tests in a real browser share.

They need selenium, and on the PATH chromium and chromedriver, or firefox-esr, geckodriver and pulseaudio.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

BINARY = Path(sys.argv.pop(1)).resolve()
ASSETS = Path(__file__).resolve().parent.parent / "assets"
MARKUP = "<img><script>alert(1)</script> #1 & 50%"
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --mute-audio --window-size=1280,1000"
)


def start_chromium(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in [*FLAGS.split(), f"--user-data-dir={folder}/profile", *as_root]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def start_sound_server(folder):
    """Firefox plays nothing without a sound card, so this is one that leads nowhere."""
    modules = ["module-null-sink", f"module-native-protocol-unix socket={folder}/sound auth-anonymous=1"]
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={module}" for module in modules)]
    private = {**os.environ, "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
    return subprocess.Popen(command, env=private, stderr=subprocess.DEVNULL)


def start_firefox(folder):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    for flag in ["--headless", "--width=1280", "--height=1000"]:
        options.add_argument(flag)
    service = webdriver.FirefoxService(
        shutil.which("geckodriver"),
        service_args=["--profile-root", str(folder)],
        env={**os.environ, "PULSE_SERVER": f"unix:{folder}/sound"},
    )
    return webdriver.Firefox(options, service)


class InBrowser(unittest.TestCase):
    """A folder that holds the demo, and a browser. An error in Chromium's console fails the test."""

    is_firefox = False

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.env = {**os.environ, "SEPARATE_MODELS": str(cls.folder / "store")}
        if cls.is_firefox:
            cls.addClassCleanup(cls.enterClassContext(start_sound_server(cls.folder)).terminate)
        cls.separate("demo")
        cls.browser = (start_firefox if cls.is_firefox else start_chromium)(cls.folder)
        cls.addClassCleanup(cls.browser.quit)

    @classmethod
    def separate(cls, *arguments):
        subprocess.run([BINARY, *arguments], cwd=cls.folder, env=cls.env, check=True, capture_output=True)

    def setUp(self):
        self.expected_errors = []
        if not self.is_firefox:
            self.emulate(width=1280, scheme="light")

    def tearDown(self):
        if self.is_firefox:
            return
        errors = [entry["message"] for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]
        self.assertEqual([error for error in errors if not any(part in error for part in self.expected_errors)], [])

    def emulate(self, width, scheme, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map(element => element.innerText)")

    def wait(self, holds):
        WebDriverWait(self.browser, 120, 0.05).until(lambda _: holds())

    def wait_for(self, selector, text):
        self.wait(lambda: text in " ".join(self.texts(selector)))

    def press(self, keys, held=None):
        chain = ActionChains(self.browser, duration=0)
        (chain.key_down(held).send_keys(keys).key_up(held) if held else chain.send_keys(keys)).perform()

    def point(self, view, share, chain=None):
        offset = round((share - 0.5) * view.size["width"])
        return (chain or ActionChains(self.browser, duration=0)).move_to_element_with_offset(view, offset, 0)

    def drag(self, view, start, end):
        self.point(view, end, self.point(view, start).click_and_hold()).release().perform()

    def assert_dark_and_no_wider_than_the_window(self):
        self.assertEqual(self.evaluate("document.documentElement.scrollWidth <= innerWidth"), True)
        red = int(self.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])
        self.assertLess(red, 50)
