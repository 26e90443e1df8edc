//! `separate demo`

use std::path::{Path, PathBuf};

use separate::audio::{Container, Format, Reader, Writer};
use separate::{Examples, Existing, Job, Model, Refiner, Settings, Training};

use crate::sources::Quality;
use crate::ui::{self, Outcome};

/// Each voice's name, its examples, and other sentences to mix. `assets/README.md` credits them.
const VOICES: [(&str, &[u8], &[u8]); 2] = [
    ("woman", include_bytes!("../../../assets/woman-examples.flac"), include_bytes!("../../../assets/woman-test.flac")),
    ("man", include_bytes!("../../../assets/man-examples.flac"), include_bytes!("../../../assets/man-test.flac")),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The files go in the folder separate-demo inside this one, in place of those of an earlier run
    #[arg(long, short, default_value = "separated", value_name = "DIR")]
    output: PathBuf,
    /// best also trains a quick refiner
    #[arg(long, short, value_enum, default_value = "fast", ignore_case = true)]
    quality: Quality,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (mut models, mut tracks, format) = (Vec::new(), Vec::new(), Format::new(16_000, 1)?);
    for (name, known, test) in VOICES {
        let mut examples = Examples::new();
        examples.add_samples(decode(name, known)?, format)?;
        let model = ui::with_progress(|progress| Model::train(name, &examples, &Training::default(), progress))?;
        ui::notice(separate::workflow::Notice::learned(&model));
        models.push(model);
        tracks.push(decode(name, test)?);
    }
    let mut refining = separate::Refining::default();
    refining.effort = separate::Effort::Quick;
    let refine = || ui::with_progress(|progress| Refiner::train(&models, &refining, progress));
    let refiner = (arguments.quality == Quality::Best).then(refine).transpose()?;

    let folder = arguments.output.join("separate-demo");
    let mixture: Vec<f32> = tracks[0].iter().zip(&tracks[1]).map(|(a, b)| a + b).collect();
    let write = |name: &str, samples: &Vec<f32>| {
        let mut writer = Writer::new(&[Some(folder.join(name))], Container::Wav, format, Existing::Replace)?;
        writer.write(std::slice::from_ref(samples), samples)?;
        writer.finish().map(|_| folder.join(name))
    };
    let mixture = write("mixture.wav", &mixture)?;
    let references =
        VOICES.iter().zip(&tracks).map(|(voice, track)| write(&format!("originals/{}.wav", voice.0), track));
    let references = references.collect::<Result<Vec<_>, _>>()?;

    let (mut job, mut input) = (Job::new(&folder), Reader::open(&mixture)?);
    job.existing = Existing::Replace;
    let separated =
        ui::with_progress(|progress| job.run(&mut input, &models, refiner.as_ref(), &Settings::default(), progress))?;
    let stems: Vec<PathBuf> = separated.stems.into_iter().map(|stem| stem.1).collect();
    ui::say(crate::eval::table(&stems, &crate::eval::score(&references, &stems, Some(&mixture))?));
    ui::say(format_args!("\nListen to both voices at once:\n  {}\nthen to each on its own:", mixture.display()));
    stems.iter().for_each(|stem| ui::say(format_args!("  {}", stem.display())));
    if refiner.is_none() {
        ui::say("`separate demo --quality best` also trains a refiner.");
    }
    Ok(())
}

fn decode(name: &str, bytes: &[u8]) -> Outcome<Vec<f32>> {
    let (mut reader, mut samples) = (Reader::from_stream(Path::new(name), bytes)?, Vec::new());
    reader.read(usize::MAX, &mut samples)?;
    Ok(samples)
}
