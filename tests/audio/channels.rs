//! Conversations in which the channels differ.

use separate::audio::Format;

use crate::conversation::{TALK, TRACKS, during};
use crate::studio::*;

/// A track as stereo, with the gains of the left and the right channel at each sample.
pub fn placed(track: &[f32], gains: impl Fn(usize) -> [f32; 2]) -> Vec<f32> {
    track.iter().enumerate().flat_map(|(index, sample)| gains(index).map(|gain| gain * sample)).collect()
}

/// Separates the sum of two people's `images` and a faint noise. Returns what was printed, and the two stems.
fn separated(images: &[Vec<f32>; 2], flags: &str) -> (String, [Vec<f32>; 2]) {
    let (studio, talk) = (Studio::empty(), add(&add(&images[0], &images[1]), &noise(images[0].len(), -75.0)));
    studio.save_as("talk.wav", &talk, Format::new(RATE as u32, 2).unwrap());
    let said = studio.run(format!("talk.wav {flags}").trim());
    let stems = [1, 2].map(|number| studio.read(&format!("separated/talk/speaker{number}.wav")));
    assert!(largest_difference(&add(&stems[0], &stems[1]), &talk) < 1e-6);
    (said, stems)
}

/// The decibels by which the worse stem's error is under its person, from `start` to `end` seconds.
fn clearness(stems: &[Vec<f32>; 2], images: &[Vec<f32>; 2], start: f32, end: f32) -> f32 {
    let [woman, man] = [0, 1].map(|person| {
        let [stem, image] = [stems, images].map(|tracks| &tracks[person][during(2.0 * start, 2.0 * end)]);
        level_db(image) - level_db(&add(stem, &scaled(image, -1.0)))
    });
    woman.min(man)
}

#[test]
fn people_who_have_a_channel_each_stay_apart_and_need_no_refiner() {
    let images = [placed(&TRACKS[0], |_| [1.0, 0.0]), placed(&TRACKS[1], |_| [0.0, 0.3])];
    let (said, stems) = separated(&images, "");
    assert!(said.contains("each channel holds one speaker"), "{said}");
    // They add up, so each has its own channel whole, with its noise.
    for (other, stem) in [1, 0].into_iter().zip(&stems) {
        assert!(stem.iter().skip(other).step_by(2).all(|sample| sample.abs() < 1e-6));
    }
}

#[test]
fn an_overlap_is_cleaner_where_each_person_is_nearer_one_channel() {
    let in_overlap = |bleed: f32, flags: &str| {
        let images = [placed(&TRACKS[0], |_| [1.0, bleed]), placed(&TRACKS[1], |_| [bleed, 1.0])];
        clearness(&separated(&images, flags).1, &images, 21.0, 22.5)
    };
    let together = in_overlap(1.0, "-q fast");
    for flags in ["-q fast", ""] {
        let apart = in_overlap(0.2, flags);
        assert!(apart > together + 4.0, "{apart} against {together} with {flags:?}");
    }
}

#[test]
fn a_start_that_was_mixed_to_the_middle_is_not_cut_by_channel() {
    let other_side = |index: usize| f32::from(index < 15 * RATE);
    let images =
        [placed(&TRACKS[0], |index| [1.0, other_side(index)]), placed(&TRACKS[1], |index| [other_side(index), 1.0])];
    let stems = separated(&images, "-q fast").1;
    for (start, end) in [(0.0, 15.0), (15.0, 61.0)] {
        assert!(clearness(&stems, &images, start, end) > 25.0, "{}", clearness(&stems, &images, start, end));
    }
}

#[test]
fn identical_channels_give_what_mono_gives() {
    let studio = crate::conversation::studio();
    studio.save_as("twice.wav", &placed(&TALK, |_| [1.0; 2]), Format::new(RATE as u32, 2).unwrap());
    studio.run("talk.wav twice.wav -q fast");
    let [mono, twice] = ["talk", "twice"].map(|name| studio.read(&format!("separated/{name}/speaker1.wav")));
    let error = add(&twice, &placed(&mono, |_| [-1.0; 2]));
    assert!(level_db(&error) < level_db(&mono) - 50.0, "{}", level_db(&error) - level_db(&mono));
}
