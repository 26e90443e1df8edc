"""The editor in a real browser, used as a person would use it.

python tests/browser_editor.py target/release/separate
"""

import array
import json
import shutil
import subprocess
import unittest

from browsers import BINARY, MARKUP, InBrowser
from selenium.webdriver import Keys

# Puts a meter between the page and the loudspeaker.
METER = """
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (to) {
  if (to instanceof AudioDestinationNode) connect.call(this, (window.meter ??= new AnalyserNode(to.context)));
  return connect.call(this, to);
};
window.level = () => {
  const samples = new Float32Array(2048);
  window.meter?.getFloatTimeDomainData(samples);
  return Math.max(...samples);
};
"""


class InEditor(InBrowser):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.talk = shutil.copy(cls.folder / "separated/separate-demo/mixture.wav", cls.folder / "talk.wav")

    def setUp(self):
        super().setUp()
        # Sound that was asked for just before a change is refused, and asked for again.
        self.expected_errors = ["409 (Conflict)"]

    def serve(self, *arguments):
        """Each test has a folder of its own."""
        self.output = self.folder / self.id()
        command = [BINARY, "edit", "--no-open", "-o", self.output, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        self.server = self.enterContext(subprocess.Popen(command, cwd=self.folder, env=self.env, **pipes))
        self.addCleanup(self.server.kill)
        self.addCleanup(self.browser.get, "about:blank")
        self.address = self.server.stdout.readline().strip()
        self.browser.get(self.address)
        self.browser.execute_script(METER)

    def edit_talk(self):
        self.serve("talk.wav")
        self.wait(lambda: len(self.names()) == 2)

    def names(self):
        return self.evaluate("[...document.querySelectorAll('.lane input')].map(field => field.value)")

    def rename(self, speaker, name):
        self.all(".lane input")[speaker].click()
        self.press(name + Keys.ENTER)

    def saved(self, field):
        return json.loads((self.output / "talk/edit/work.json").read_text())["work"][field]

    def share(self, seconds):
        return seconds / self.saved("found")[-1][1]

    def select(self, start, end):
        self.drag(self.one(".original .view"), self.share(start), self.share(end))

    def now(self):
        minutes, seconds = self.one("#clock b").text.split(":")
        return 60 * int(minutes) + float(seconds)

    def click(self, selector):
        """Waits until it is on, and scrolls it clear of what is fixed on a small screen."""
        self.wait(self.one(selector).is_enabled)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", self.one(selector))
        self.one(selector).click()

    def silent_lanes(self):
        return ["silent" in lane.get_attribute("class") for lane in self.all(".lane.speaker")]

    def loudest_in_a_loop(self):
        """Listens from one start of the loop to the next."""
        times, levels, starts = [self.now()], [], 0
        while starts < 2:
            self.wait(lambda: self.now() != times[-1])
            times.append(self.now())
            starts += times[-1] < times[-2]
            levels += [self.evaluate("level()")] * starts
        return max(levels)


class MainPath:
    """What is tried in each browser."""

    def test_from_the_first_screen_to_the_files(self):
        self.expected_errors += ["422"]
        self.serve()
        (self.folder / "notes.wav").write_text("only words")
        self.wait_for("#limit", "GiB")
        self.one("#file").send_keys(str(self.folder / "notes.wav"))
        self.wait_for("#start-error", "notes.wav")
        self.wait(self.one("#choose").is_displayed)
        self.one("#file").send_keys(str(self.talk))
        self.wait(lambda: self.names() == ["speaker1", "speaker2"] and self.one("#workspace").is_displayed())

        self.rename(0, MARKUP)
        self.rename(1, "ben")
        self.select(1, 2)
        buttons = [MARKUP, "ben", "Both", "Rest"]
        self.wait(lambda: [text.split("\n")[-1] for text in self.texts("#give button")] == buttons)
        self.press("e", held=Keys.CONTROL)
        self.click("#export-stems")
        self.wait_for("#exported", "ben.wav")
        self.assertEqual((self.output / "talk/ben.wav").stat().st_size, self.talk.stat().st_size)
        self.assertIn("ben", (self.output / "talk/activity.txt").read_text())
        self.click("#export-stems")
        self.wait_for("#exported .obstacles", "activity.rttm")
        (self.output / "talk/ben.wav").write_text("mastered")
        self.one("#exported .replace").click()
        self.wait_for("#exported .obstacles", "changed since")
        self.one("#exported .replace").click()
        self.wait_for("#exported", "are written")
        self.one("#save-voices").click()
        self.wait_for("#voices-saved", "cannot be a model's name")
        requests = self.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
        self.assertTrue(all(request.startswith(self.address) for request in requests), requests)

    def test_several_files_open_as_a_microphone_each(self):
        self.serve()
        self.wait_for("#limit", "GiB")
        files = [self.folder / f"separated/separate-demo/originals/{name}.wav" for name in ("woman", "man")]
        self.one("#file").send_keys("\n".join(map(str, files)))
        self.wait_for("#question", "woman.wav, man.wav")
        self.click("#answer")
        self.wait(lambda: self.names() == ["woman", "man"] and self.one("#microphones").is_displayed())
        self.assertFalse(any(part.is_displayed() for part in self.all(".learns")))
        self.press("e", held=Keys.CONTROL)
        self.click("#export-stems")
        self.wait_for("#exported", "man.wav")
        self.assertEqual((self.output / "woman+man/man.wav").stat().st_size, files[1].stat().st_size)

    def test_a_levelled_mix_is_heard_as_it_is_exported_with_a_named_transcript(self):
        self.edit_talk()
        words = self.folder / "words.srt"
        words.write_text("1\n00:00:02,000 --> 00:00:03,500\nHello\n\n2\n00:00:50,000 --> 00:00:51,000\nBye\n")
        self.press("e", held=Keys.CONTROL)
        self.evaluate("performance.clearResourceTimings()")
        self.click("#level")
        asked = "performance.getEntriesByType('resource').find(entry => entry.name.includes('level=-16'))?.name"
        self.wait(lambda: self.evaluate(asked))
        sound = self.browser.execute_async_script(
            f"fetch({asked}).then(reply => reply.arrayBuffer()).then(all => arguments[0]([...new Float32Array(all)]))"
        )
        # The recording, and then the two stems.
        length = len(sound) // 3
        heard = [a + b for a, b in zip(sound[length:-length], sound[-length:], strict=True)]
        self.one("#transcript").send_keys(str(words))
        self.click("#export-stems")
        self.wait_for("#exported", "levelled to -16.0 LUFS")
        self.assertIn("speaker1: Hello", (self.output / "talk/transcript.srt").read_text())
        written = array.array("f", (self.output / "talk/levelled.wav").read_bytes().partition(b"data")[2][4:])
        self.assertGreater(max(heard), 0.1)
        self.assertLess(max(abs(a - b) for a, b in zip(heard, written[: len(heard)], strict=True)), 1e-5)

    def test_a_correction_is_heard_while_the_loop_plays(self):
        self.edit_talk()
        # The woman is alone here, and only the man's track is heard.
        self.select(2, 3.5)
        self.all(".solo")[1].click()
        self.press("l ")
        self.assertLess(self.loudest_in_a_loop(), 0.01)
        self.press("2")
        self.wait(lambda: self.evaluate("level()") > 0.05)
        self.press("z", held=Keys.CONTROL)
        self.wait_for("#messages", "Undid the correction")
        self.assertLess(self.loudest_in_a_loop(), 0.01)
        self.press("c")
        self.wait(lambda: self.evaluate("level()") > 0.05)
        self.assertTrue(1.9 < self.now() < 3.6)

    def test_keys_alone_find_and_correct_an_overlap(self):
        self.edit_talk()
        self.press("v")
        self.wait_for("#overlaps", "1 of")
        overlap = next(turn for turn in self.saved("found") if len(turn[2]) == 2)
        self.press("1x")
        self.wait(lambda: self.saved("marks") == [[*overlap[:2], "excluded"]])
        self.assertEqual(self.saved("corrections"), [[*overlap[:2], [0]]])
        self.press("2", held=Keys.SHIFT)
        self.wait(lambda: self.saved("corrections") == [overlap])
        self.wait(lambda: self.one("#play").get_attribute("aria-label") == "Play")
        self.one(".mute").send_keys(" ")
        self.assertEqual(self.one(".mute").get_attribute("aria-pressed"), "true")
        self.assertEqual(self.one("#play").get_attribute("aria-label"), "Play")
        self.press("?")
        self.wait_for("#keys[open]", "Loop the selection")

    def test_the_pointer_plays_selects_and_moves_turns(self):
        self.edit_talk()
        lane = self.all(".speaker .view")[1]
        self.point(lane, self.share(10)).click().perform()
        self.wait(lambda: 9.9 < self.now() < 20)
        start = self.saved("found")[1][0]
        self.drag(lane, self.share(start), self.share(start + 3))
        self.wait(self.one("#range").is_displayed)
        self.press(Keys.ESCAPE)
        self.one("#edges").click()
        self.drag(lane, self.share(start), self.share(start - 2))
        self.wait_for("#messages", "Moved the boundary")
        self.wait(lambda: self.saved("corrections"))
        [(first, last, speakers)] = self.saved("corrections")
        self.assertEqual((round(start - first), last, speakers), (2, start, [1]))
        self.wait(self.one("#undo").is_enabled)
        self.point(lane, self.share(10)).double_click().perform()
        self.wait_for("#range", f"0:{first:04.1f}"[:4])
        self.click("#relearn")
        self.wait(lambda: not self.saved("untaught"))


class Firefox(MainPath, InEditor):
    is_firefox = True


class Chromium(MainPath, InEditor):
    def test_another_tab_is_noticed_and_a_kill_loses_nothing(self):
        self.expected_errors += ["ERR_CONNECTION", "ERR_EMPTY_RESPONSE"]
        self.edit_talk()
        first = self.browser.current_window_handle
        self.browser.switch_to.new_window()
        self.browser.get(self.address)
        self.wait(self.names)
        self.rename(0, "anna")
        self.wait_for("#saved", "Saved")
        self.browser.close()
        self.browser.switch_to.window(first)
        self.wait_for("#messages", "another tab")
        self.assertEqual(self.names(), ["anna", "speaker2"])

        self.server.kill()
        self.wait(self.one("#lost").is_displayed)
        self.press("t")
        self.assertTrue(self.evaluate("document.querySelector('#workspace').inert"))
        self.assertFalse(self.one("#tools").is_displayed())
        self.serve()
        self.wait_for("#recent", "anna, speaker2")
        self.one("#recent button").click()
        self.wait(lambda: self.names() == ["anna", "speaker2"])

    def test_a_phone_can_merge_undo_and_stop_the_refiner(self):
        self.emulate(width=390, scheme="dark", height=600)
        self.edit_talk()
        self.select(20, 30)
        self.assert_dark_and_no_wider_than_the_window()
        self.assertLessEqual(self.evaluate("document.querySelector('#steppers').getBoundingClientRect().bottom"), 600)
        self.click("#show-merge")
        self.one("#answer").click()
        self.wait(lambda: self.names() == ["speaker1"])
        self.click("#undo")
        self.wait(lambda: len(self.names()) == 2)
        self.click("#show-noise")
        self.wait_for("#question[open]", "steady noise")
        self.all("#question input")[1].click()
        self.one("#answer").click()
        self.wait(lambda: self.names()[2:] == ["rest"])
        self.click("#refine")
        self.wait_for("[data-task=refine]", " left")
        self.wait_for("[data-task=refine]", "Refining")
        self.wait(self.one(".keep").is_enabled)
        self.click(".keep")
        self.wait_for("#refiner-note", "On trial mixtures")
        self.click("#show-merge")
        self.one("#answer").click()
        self.wait_for("#question[open]", "lose the refiner")
        self.one("#decline").click()
        self.wait(lambda: not self.all("#question[open]"))
        self.assertEqual(len(self.saved("speakers")), 2)

    def test_the_loudspeaker_plays_one_person_whatever_is_soloed(self):
        self.edit_talk()
        self.all(".solo")[1].click()
        self.one(".hear").click()
        self.wait(lambda: self.evaluate("level()") > 0.05)
        self.assertEqual(self.silent_lanes(), [False, True])
        self.press(" ")
        self.wait(lambda: self.silent_lanes() == [True, False])

    def test_steps_start_from_the_view_and_a_far_boundary_stays(self):
        self.edit_talk()
        overlaps = [turn for turn in self.saved("found") if len(turn[2]) == 2]
        self.press("++")
        self.point(self.one("#overview"), self.share(overlaps[-1][0])).click().perform()
        self.press("v")
        self.wait_for("#overlaps", " of ")
        self.assertNotIn("1 of", self.texts("#overlaps")[0])
        self.press(" g")
        self.press("0:02,5" + Keys.ENTER)
        self.wait(lambda: self.now() == 2.5)
        self.press("b")
        self.wait_for("#messages", "no boundary within")
        self.assertEqual(self.saved("corrections"), [])

    def test_fewer_speakers_ask_about_a_name_and_an_error_goes_away(self):
        self.expected_errors += ["422"]
        self.edit_talk()
        self.rename(0, "anna")
        self.rename(1, "Anna")
        self.wait_for("#messages", "share a file")
        self.rename(1, "ben")
        self.wait(lambda: not self.all(".complaint"))
        self.click("#fewer")
        self.wait_for("#question[open]", "would lose their name")
        self.press(Keys.ENTER)
        self.wait(lambda: self.texts("#count") == ["2"])
        self.select(2, 5)
        self.wait(self.one("#add-speaker").is_enabled)
        self.point(self.one("#add-speaker"), 0.5).double_click().perform()
        self.wait(lambda: self.names() == ["anna", "ben", "speaker3"])
        self.assertEqual(self.all(".complaint"), [])

    def test_a_tab_does_not_follow_another_to_a_new_version_of_the_recording(self):
        self.edit_talk()
        self.rename(0, "anna")
        self.wait(lambda: self.saved("speakers")[0]["name"] == "anna")
        self.click("#show-merge")
        first, version = self.browser.current_window_handle, self.folder / "version.wav"
        version.write_bytes(self.talk.read_bytes()[:-2] + b"\x01\x01")
        self.browser.switch_to.new_window()
        self.browser.get(self.address)
        self.wait(self.names)
        self.one("#file").send_keys(str(version))
        self.wait_for("#earlier", "anna")
        self.wait(lambda: self.names() == ["speaker1", "speaker2"] and self.one("#carry-over").is_enabled())
        self.one("#carry-over").click()
        self.wait(lambda: self.names() == ["anna", "speaker2"])
        self.browser.close()
        self.browser.switch_to.window(first)
        self.wait_for("#start-error", "Another tab has opened version.wav")
        self.assertEqual(self.all("dialog[open]"), [])


if __name__ == "__main__":
    unittest.main()
