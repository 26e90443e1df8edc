//! The speed of the audio side, on the speech in `assets/`. Arguments choose sections; the default is all but `scale`.
//!
//! ```sh
//! cargo bench --bench audio -- kernel stft train separate refiner live scale
//! SEPARATE_SIMD=avx2 cargo bench --bench audio -- kernel      # or portable, avx512, bf16
//! ```

use std::error::Error;
use std::hint::black_box;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use ndarray::Array2;
use separate::audio::{Format, Metadata, Reader};
use separate::{Examples, Existing, Model, Progress, Refiner, Refining, Separator, Settings, Stems, Store, Training};
use separate_audio::{Analyser, Framing, Synthesiser};
use separate_simd::{Packed, Precision, multiply_into, vectorized};

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;
type Section = fn() -> Outcome;

const RATE: usize = 16_000;

fn main() -> Outcome {
    let sections: [(&str, Section); 7] = [
        ("kernel", kernel),
        ("stft", transform),
        ("train", train),
        ("separate", separation),
        ("refiner", refiner),
        ("live", live),
        ("scale", scale),
    ];
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    for (name, section) in sections {
        if chosen.iter().any(|chosen| chosen == name) || (chosen.is_empty() && name != "scale") {
            println!("{name}");
            section()?;
        }
    }
    Ok(())
}

/// The least of some timings, in seconds.
fn time<T>(repeats: usize, mut work: impl FnMut() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..repeats).map(once).fold(f64::INFINITY, f64::min)
}

fn speech(name: &str, seconds: usize) -> Outcome<Vec<f32>> {
    let mut samples = Vec::new();
    Reader::open(format!("{}/assets/{name}.flac", env!("CARGO_MANIFEST_DIR")))?.read(usize::MAX, &mut samples)?;
    Ok(samples.into_iter().cycle().take(seconds * RATE).collect())
}

fn mixture(seconds: usize) -> Outcome<Vec<f32>> {
    Ok(speech("woman-test", seconds)?.iter().zip(speech("man-test", seconds)?).map(|(a, b)| a + b).collect())
}

fn mono() -> Format {
    Format::new(RATE as u32, 1).expect("a usual format")
}

/// The woman and the man in turn, each with a seed of their own.
fn models(count: usize, atoms: usize) -> Outcome<Vec<Model>> {
    let model = |index: usize| {
        let (mut examples, mut training) = (Examples::new(), Training::default());
        examples.add_samples(speech(["woman-examples", "man-examples"][index % 2], 50)?, mono())?;
        (training.seed, training.atoms, training.iterations) = (index as u64, atoms, 30);
        Ok(Model::train(&format!("voice{index}"), &examples, &training, Progress::NONE)?)
    };
    (0..count).map(model).collect()
}

fn refine(models: &[Model], steps: usize, causal: bool) -> Outcome<Refiner> {
    let mut refining = Refining::default();
    (refining.steps, refining.causal) = (Some(steps), causal);
    Ok(Refiner::train(models, &refining, Progress::NONE)?)
}

/// Seconds to separate `samples` in blocks.
fn stream(
    models: &[Model],
    refiner: Option<&Refiner>,
    settings: &Settings,
    samples: &[f32],
    block: usize,
) -> Outcome<f64> {
    let (mut separator, mut stems) = (Separator::new(models, refiner, mono(), settings)?, Stems::default());
    Ok(time(3, || samples.chunks(block).try_for_each(|block| separator.push(block, &mut stems)).expect("whole frames")))
}

/// GFLOP/s of independent multiply-adds on `SUMS` floats that stay in registers.
fn peak<const SUMS: usize>(multiply_add: impl Fn(f32, f32) -> f32) -> f64 {
    const ROUNDS: usize = 1_000_000;
    let work = || {
        vectorized(
            #[inline(always)]
            || {
                let (mut sums, factor) = (black_box([1.0_f32; SUMS]), black_box(0.5_f32));
                (0..ROUNDS).for_each(|_| sums.iter_mut().for_each(|sum| *sum = multiply_add(*sum, factor)));
                sums
            },
        )
    };
    (2 * SUMS * ROUNDS) as f64 / time(10, work) / 1e9
}

fn kernel() -> Outcome {
    // The portable path on x86 has no fused instruction.
    let (fused, plain) = (|sum: f32, factor: f32| sum.mul_add(factor, factor), |sum, factor| sum * factor + factor);
    let peak = peak::<96>(fused).max(peak::<192>(fused)).max(peak::<48>(plain));
    println!("  f32 peak of one core: {peak:.0} GFLOP/s");
    let (left, right) = (Array2::from_elem((48, 256), 0.5), Array2::from_elem((256, 320), 0.5));
    for precision in [Precision::Full, Precision::Fast] {
        let (packed, mut out) = (Packed::new(right.view(), precision), Array2::zeros((48, 320)));
        let seconds = time(5000, || multiply_into(left.view(), &packed, out.view_mut(), |out, value| *out = value));
        let rate = (2 * 48 * 256 * 320) as f64 / seconds / 1e9;
        println!("  product of 48 x 256 x 320, {precision:?}: {rate:.0} GFLOP/s, {:.0}% of that", 100.0 * rate / peak);
    }
    let (models, samples, mut settings) = (models(2, 128)?, mixture(32)?, Settings::default());
    for one_thread in [true, false] {
        let mut seconds = |iterations: usize| {
            (settings.iterations, settings.real_time) = (iterations, one_thread);
            stream(&models, None, &settings, &samples, 1 << 19)
        };
        let per_frame = (seconds(110)? - seconds(10)?) / 100.0 / 2000.0;
        let (rate, cores) = (4.0 * 256.0 * 320.0 / per_frame / 1e9, if one_thread { "one core" } else { "all cores" });
        println!("  whole update on {cores}: {rate:.0} GFLOP/s, {:.2} ms per 10,000 frames", per_frame * 1e7);
    }
    Ok(())
}

fn transform() -> Outcome {
    let samples = mixture(1)?;
    for rate in [16_000, 44_100, 48_000] {
        let framing = Framing::new(64.0, rate);
        let (mut analyser, mut synthesiser) = (Analyser::new(framing), Synthesiser::new(framing));
        let mut out = vec![0.0; framing.window()];
        let seconds = time(5000, || synthesiser.synthesise(analyser.analyse(&samples), &mut out));
        println!("  a frame there and back at {rate} Hz: {:.1} µs", seconds * 1e6);
    }
    Ok(())
}

fn train() -> Outcome {
    let mut examples = Examples::new();
    examples.add_samples(speech("woman-examples", 600)?, mono())?;
    println!(
        "  ten minutes: {:.2} s",
        time(3, || Model::train("woman", &examples, &Training::default(), Progress::NONE))
    );
    Ok(())
}

fn separation() -> Outcome {
    let (models, samples) = (models(2, 128)?, mixture(600)?);
    let refiner = refine(&models, 1, false)?;
    for threads in (0..).map(|power| 1 << power).take_while(|threads| *threads <= rayon::current_num_threads()) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let speed = |refiner| {
            pool.install(|| stream(&models, refiner, &Settings::default(), &samples, 1 << 19)).map(|s| 600.0 / s)
        };
        println!("  {threads} threads: fast {:.0}x real time, best {:.0}x", speed(None)?, speed(Some(&refiner))?);
    }
    Ok(())
}

fn refiner() -> Outcome {
    let models = models(2, 128)?;
    let step = |threads: usize| -> Outcome<f64> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let seconds = |steps: usize| time(2, || pool.install(|| refine(&models, steps, false)));
        Ok((seconds(101) - seconds(1)) / 100.0)
    };
    let threads = rayon::current_num_threads();
    let (alone, together) = (step(1)?, step(threads)?);
    println!("  a step takes {:.1} ms on one thread, and {:.1} ms on {threads}", 1e3 * alone, 1e3 * together);
    if threads > 1 {
        // Amdahl's law, solved for the serial share (Karp and Flatt 1990).
        let share = (threads as f64 * together / alone - 1.0) / (threads - 1) as f64;
        println!("  serial share: {:.0}%", 100.0 * share);
    }
    Ok(())
}

/// Each block is one hop at 48 kHz. The speech is played too fast, which changes none of the work.
fn short_delays(models: &[Model], samples: &[f32]) -> Outcome {
    for delay_ms in [20.0, 10.0, 5.0] {
        let (mut refining, mut settings) = (Refining::default(), Settings::default());
        (refining.steps, refining.delay_ms) = (Some(1), Some(delay_ms));
        (settings.real_time, settings.delay_ms) = (true, Some(delay_ms));
        let refiner = Refiner::train(models, &refining, Progress::NONE)?;
        for (quality, refiner) in [("fast", None), ("best", Some(&refiner))] {
            let mut separator = Separator::new(models, refiner, Format::new(48_000, 1)?, &settings)?;
            let (hop, mut stems) = (separator.delay() / 4, Stems::default());
            let times: Vec<f64> =
                samples.chunks(hop).map(|block| time(1, || separator.push(block, &mut stems))).collect();
            let (mean, worst) = (times.iter().sum::<f64>() / times.len() as f64, times.into_iter().fold(0.0, f64::max));
            let [mean_us, worst_us, block_us] = [mean, worst, hop as f64 / 48e3].map(|seconds| seconds * 1e6);
            println!(
                "  {delay_ms} ms, {quality}: {:.1}% of one core; a block of {block_us:.0} µs takes {mean_us:.0} µs, at worst {worst_us:.0}",
                100.0 * mean_us / block_us
            );
        }
    }
    Ok(())
}

fn live() -> Outcome {
    let (models, samples, mut settings) = (models(2, 128)?, mixture(30)?, Settings::default());
    let (folder, mut refining) = (tempfile::tempdir()?, Refining::default());
    (refining.steps, refining.causal, settings.real_time) = (Some(1), true, true);
    let store = Store::at(folder.path());
    let refiner = store.refine(&models, &refining, Existing::Keep, Progress::NONE)?;
    let share = stream(&models, Some(&refiner), &settings, &samples, 256)? / 30.0;
    println!("  a causal refiner, a hop at a time: {:.1}% of one core", 100.0 * share);

    short_delays(&models, &samples)?;

    // Feeds the binary a millisecond at a time, in real time, and sees how old each hop is when it comes back.
    models.iter().try_for_each(|model| store.save(model, Existing::Keep).map(drop))?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_separate"));
    command
        .args(["live", "-m", "voice0,voice1", "-q", "best", "--pipe", "16000"])
        .env("SEPARATE_MODELS", folder.path());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut input, mut output) = child.stdin.take().zip(child.stdout.take()).ok_or("no pipes")?;
    let start = Instant::now() + Duration::from_secs(1);
    std::thread::spawn(move || {
        (1..).zip(samples[..5 * RATE].chunks(16)).try_for_each(|(milliseconds, block)| {
            std::thread::sleep((start + Duration::from_millis(milliseconds)).saturating_duration_since(Instant::now()));
            input.write_all(&block.iter().flat_map(|sample| sample.to_le_bytes()).collect::<Vec<u8>>())
        })
    });
    let age = |hop: u32| {
        output.read_exact(&mut [0; 4 * 256]).map(|()| start.elapsed().as_secs_f64() * 1e3 - 16.0 * f64::from(hop))
    };
    let mut ages = (0..300).map(age).collect::<Result<Vec<f64>, _>>()?;
    ages.sort_by(f64::total_cmp);
    println!("  delay through --pipe: median {:.1} ms, worst {:.1} ms", ages[150], ages[299]);
    Ok(child.wait().map(drop)?)
}

/// Whole commands, at the usual size and at ten times each part of it. Memory is the peak that Linux reports.
fn scale() -> Outcome {
    let folder = tempfile::tempdir()?;
    for (minutes, sources, atoms) in [(10, 2, 128), (100, 2, 128), (10, 2, 1280), (10, 20, 128)] {
        let (models, path, samples) = (models(sources, atoms)?, folder.path().join("mix.wav"), mixture(60)?);
        models.iter().try_for_each(|model| Store::at(folder.path()).save(model, Existing::Replace).map(drop))?;
        let format = mono().encoded(separate::audio::Encoding::Int16);
        let mut writer = separate::audio::Writer::new(
            &[Some(path.clone())],
            Default::default(),
            format,
            Metadata::default(),
            Existing::Replace,
        )?;
        (0..minutes).try_for_each(|_| writer.write(std::slice::from_ref(&samples), &samples))?;
        writer.finish()?;
        let names = models.iter().map(Model::name).collect::<Vec<_>>().join(",");
        let mut command = Command::new(env!("CARGO_BIN_EXE_separate"));
        command.args(["mix.wav", "--force", "-m", &names]).current_dir(&folder).env("SEPARATE_MODELS", folder.path());
        let (start, mut child) = (Instant::now(), command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        let mut peak = String::from("unknown");
        while child.try_wait()?.is_none() {
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).map_or(peak, |size| size.trim().into());
            std::thread::sleep(Duration::from_millis(5));
        }
        let (seconds, outcome) = (start.elapsed().as_secs_f64(), child.wait()?);
        println!("  {minutes} min, {sources} sources of {atoms} atoms: {seconds:.2} s, {peak} ({outcome})");
    }
    Ok(())
}
