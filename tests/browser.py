"""The report pages in a real browser.

python tests/browser.py target/release/separate
"""

import shlex
import unittest

from browsers import ASSETS, MARKUP, InBrowser

MIXTURE = "separated/separate-demo/mixture.wav"
ROW_OF_PIXELS = "document.querySelector('canvas').getContext('2d').getImageData(0, 99, 500, 1).data"


class Reports(InBrowser):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        sources = [f"--source={name}={ASSETS}/{file}-examples.flac" for name, file in ((MARKUP, "woman"), ("man",) * 2)]
        for kind in ("wav", "flac"):
            flags = ["--quality=fast", "--report", "--start=2", "--duration=6.1", f"--format={kind}", "-o", kind]
            cls.separate(MIXTURE, *sources, *flags)
        cls.separate("decompose", MIXTURE, "--rank=3", "--duration=8", "--seed=4", "-o", "three parts")

    def show(self, page):
        self.browser.get((self.folder / page).as_uri())

    def open(self, kind="wav"):
        self.show(f"{kind}/mixture/report.html")
        self.wait(lambda: min(self.players("readyState")) > 0 and self.all("#ruler span"))

    def players(self, field):
        return self.evaluate(f"[...document.querySelectorAll('audio')].map(player => player.{field})")

    def test_pictures_axes_and_sound_load_from_the_folder_alone(self):
        for kind in ("wav", "flac"):
            self.open(kind)
            self.assertEqual([round(seconds, 2) for seconds in self.players("duration")], [6.1] * 3)
            self.wait(lambda: self.evaluate(f"new Set({ROW_OF_PIXELS}).size") > 50)
            self.assertIn("1 kHz", self.one(".hertz").text)
            self.assertEqual(self.texts("#ruler span")[0], "0:02.0")
            self.assertGreaterEqual(len(self.all(".turns path")), 2)
            self.assertNotIn("://", self.browser.page_source)

    def test_a_conversation_shows_its_people_and_zooms_to_a_syllable(self):
        self.show("separated/separate-demo/report.html")
        self.assertEqual(self.texts(".turns > span")[:3], ["woman", "man", "at once"])
        self.assertEqual(len(self.all("#speakers tr")), 3)
        self.press("+" * 12)
        self.wait(lambda: self.texts("#ruler span")[:2] == ["0:00.00", "0:00.01"])

    def test_a_time_in_the_table_plays_its_speaker_within_the_part_that_is_shown(self):
        self.separate(MIXTURE, "--quality=fast", "--report", "--start=10", "--duration=15", "-o", "part")
        self.open("part")
        seconds = [int(text.split(":")[1]) for text in self.texts("#speakers .time")]
        talks = [int(text.split(":")[1]) for text in self.texts("#speakers td:nth-child(2)")]
        self.assertTrue(all(10 <= time < 25 for time in seconds) and max(talks) <= 15, (seconds, talks))
        self.all("#speakers .time")[0].click()
        self.wait(lambda: self.players("currentTime")[1] > seconds[0] - 10 and not self.players("muted")[1])

    def test_names_stay_text(self):
        self.open()
        self.assertEqual(self.texts(".choose"), ["Mixture", MARKUP, "man"])
        self.assertEqual(self.browser.title, "mixture.wav: stems")

    def test_players_stay_in_step_through_a_switch(self):
        self.open()
        self.press("l ")
        self.wait(lambda: self.players("currentTime")[0] > 0.5)
        self.all(".choose")[2].click()
        self.assertEqual(self.players("muted"), [True, True, False])
        self.wait(lambda: max(times := self.players("currentTime")) - min(times) < 0.06 and min(times) > 0.5)
        self.press("2")
        self.assertEqual(self.players("muted"), [True, False, True])

    def test_a_click_plays_that_track_from_there(self):
        self.open()
        self.point(self.all(".track .view")[1], 0.5).click().perform()
        self.assertEqual(self.players("muted"), [True, False, True])
        self.wait(lambda: min(self.players("played.length")) > 0)
        self.assertAlmostEqual(self.players("played.start(0)")[1], 3.05, delta=0.1)

    def test_a_selection_loops(self):
        self.open()
        self.drag(self.one(".track .view"), 0.2, 0.3)
        self.press("l ")
        times = [0.0]
        self.wait(lambda: times.append(self.players("currentTime")[0]) or times[-1] < times[-2])
        self.assertTrue(1.2 < times[-1] < 1.9 and not self.players("paused")[0], times)

    def test_space_presses_the_button_that_has_the_focus(self):
        self.open()
        self.all(".choose")[2].send_keys(" ")
        self.assertEqual((self.players("muted"), self.players("paused")), ([True, True, False], [True] * 3))

    def test_one_component_sounds_at_a_time(self):
        self.show("three parts/report.html")
        self.one("h1").click()
        for index in (0, 2):
            self.evaluate(f"document.querySelectorAll('audio')[{index}].play()")
        self.wait(lambda: self.players("paused") == [True, True, False, True])

    def test_the_command_outlives_back_and_leaves_out_a_name_that_it_would_refuse(self):
        self.show("three parts/report.html")
        for field, name in zip(self.all("input"), ["low", "Low", "high"], strict=True):
            field.send_keys(name)
        self.browser.get("about:blank")
        self.browser.back()
        self.wait(lambda: self.texts("#groups") == ["--group=low=1 --group=high=3"])
        self.assertIn("share a file", self.texts(".fault")[1])
        self.one("#copy").click()
        self.wait(lambda: "--group=high=3" in self.evaluate("getSelection().toString()"))

    def test_the_command_that_groups_components_runs(self):
        self.show("three parts/report.html")
        self.separate(*shlex.split(self.one(".command").text)[1:])
        parts = self.folder / "three parts"
        self.assertEqual((parts / "first.wav").read_bytes(), (parts / "component-1.wav").read_bytes())
        for field in self.all("input")[1:]:
            field.send_keys("it's low")
        self.separate(*shlex.split(self.one(".command").text)[1:], "--force")
        self.assertTrue((parts / "it's low.wav").exists())
        self.assertIn("low=2,3", self.one(".command").text)

    def test_every_page_is_dark_and_legible_on_a_phone(self):
        (self.folder / "table.csv").write_text("\n".join(f"{row},{row % 3},{row * row},1" for row in range(50)))
        self.separate("factor", "table.csv", "--rank=2", "-o", "factors")
        self.separate("train", "man", ASSETS / "man-examples.flac")
        self.separate("models", "show", "man", "--report")
        self.emulate(width=390, scheme="dark")
        for page in ("wav/mixture/report.html", "three parts/report.html", "factors/report.html", "man.html"):
            self.show(page)
            self.assert_dark_and_no_wider_than_the_window()
            charts = "[...document.querySelectorAll('.chart')].filter(chart => chart.checkVisibility())"
            sizes = self.evaluate(f"{charts}.map(chart => 12 * chart.getScreenCTM().a)")
            self.assertTrue(all(size >= 10 for size in sizes) and (sizes or "mixture" in page), (page, sizes))


if __name__ == "__main__":
    unittest.main()
