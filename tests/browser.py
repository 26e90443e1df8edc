"""The report page in a real browser. It needs selenium, and chromium and chromedriver on the PATH.

python tests/browser.py target/release/separate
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
    "--disable-component-update --disable-sync --disable-dev-shm-usage --mute-audio --window-size=1200,1000"
)


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.separate("demo")
        sources = [f"--source={name}={ASSETS}/{file}-examples.flac" for name, file in ((MARKUP, "woman"), ("man",) * 2)]
        for kind in ("wav", "flac"):
            flags = ["--quality=fast", "--report", "--start=1", "--duration=6.1", f"--format={kind}", "-o", kind]
            cls.separate("separated/separate-demo/mixture.wav", *sources, *flags)

        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        for flag in [*FLAGS.split(), f"--user-data-dir={cls.folder}/profile", *as_root]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
        cls.addClassCleanup(cls.browser.quit)

    @classmethod
    def separate(cls, *arguments):
        env = {**os.environ, "SEPARATE_MODELS": str(cls.folder / "store")}
        subprocess.run([BINARY, *arguments], cwd=cls.folder, env=env, check=True, stdout=subprocess.DEVNULL)

    def open(self, kind="wav"):
        self.browser.get((self.folder / kind / "mixture/report.html").as_uri())
        self.wait(lambda: min(self.players("readyState")) > 0)

    def tearDown(self):
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"], [])

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def players(self, field):
        return self.browser.execute_script(f"return [...document.querySelectorAll('audio')].map(p => p.{field})")

    def wait(self, holds):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: holds())

    def click_view(self, index, share):
        view = self.all(".view")[index]
        offset = int((share - 0.5) * view.size["width"])
        ActionChains(self.browser).move_to_element_with_offset(view, offset, 0).click().perform()

    def test_pictures_axes_and_sound_load_from_the_folder_alone(self):
        for kind in ("wav", "flac"):
            self.open(kind)
            self.assertEqual([round(seconds, 2) for seconds in self.players("duration")], [6.1] * 3)
            self.assertEqual([image.get_property("naturalHeight") for image in self.all("img")], [192] * 3)
            self.assertIn("1 kHz", self.all(".hertz")[0].text)
            self.assertEqual(self.all(".times span")[0].text, "0:01.0")
            self.assertGreaterEqual(len(self.all(".turns path")), 2)
            self.assertNotIn("://", self.browser.page_source)

    def test_a_conversation_shows_its_people_and_overlaps(self):
        self.browser.get((self.folder / "separated/separate-demo/report.html").as_uri())
        self.assertEqual([row.text for row in self.all(".turns > span")][:3], ["woman", "man", "at once"])
        self.assertEqual(len(self.all("#speakers tr")), 3)

    def test_names_stay_text(self):
        self.open()
        self.assertEqual([button.text for button in self.all(".choose")], ["Mixture", MARKUP, "man"])
        self.assertEqual(self.browser.title, "mixture.wav: stems")

    def test_players_stay_in_step_through_a_switch(self):
        self.open()
        self.all("#play")[0].click()
        self.wait(lambda: self.players("currentTime")[0] > 0.5)
        self.all(".choose")[2].click()
        self.assertEqual(self.players("muted"), [True, True, False])
        self.wait(lambda: max(times := self.players("currentTime")) - min(times) < 0.06 and min(times) > 0.5)
        ActionChains(self.browser).send_keys("2").perform()
        self.assertEqual(self.players("muted"), [True, False, True])

    def test_a_click_seeks_every_player_at_any_zoom(self):
        self.open()
        self.click_view(1, 0.5)
        self.assertEqual(self.players("muted"), [True, False, True])
        self.assertTrue(all(abs(time - 3.05) < 0.03 for time in self.players("currentTime")))
        self.all("#in")[0].click()
        self.click_view(0, 0.75)
        self.assertTrue(all(abs(time - 3.81) < 0.03 for time in self.players("currentTime")))


if __name__ == "__main__":
    unittest.main()
