//! `separate factor`, driven as a user would.

use std::fmt::Write;
use std::path::PathBuf;

use assert_cmd::Command;
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng};
use separate::table::{Reading, Table};
use serde_json::Value;

/// A scratch folder to run in.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, values: &Array2<f64>) {
        let line = |row: ndarray::ArrayView1<'_, f64>| row.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
        std::fs::write(self.path(name), values.outer_iter().map(line).collect::<Vec<_>>().join("\n")).unwrap();
    }

    fn table(&self, name: &str) -> Table<ndarray::Array2<f64>> {
        Table::read(&self.path(name), &Reading::default(), None).unwrap().into_dense().unwrap()
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_separate"));
        command.current_dir(self.0.path()).arg("factor").args(arguments.split_whitespace());
        command
    }

    /// Factors into `out`, and returns `fit.json`.
    fn factor(&self, arguments: &str) -> Value {
        let done = self.command(arguments).args(["-o", "out", "--force", "--json"]).assert().success();
        assert_eq!(String::from_utf8_lossy(&done.get_output().stdout), self.text("out/fit.json"));
        serde_json::from_str(&self.text("out/fit.json")).unwrap()
    }

    fn refuses(&self, arguments: &str, status: i32, expected: &str) {
        let failed = self.command(arguments).assert().code(status);
        let message = String::from_utf8_lossy(&failed.get_output().stderr);
        assert!(message.contains(expected), "{arguments}: {message}");
    }

    fn product(&self, suffix: &str) -> Array2<f64> {
        self.table(&format!("out/D{suffix}.csv")).values.dot(&self.table(&format!("out/H{suffix}.csv")).values)
    }

    fn error_to_truth(&self) -> f64 {
        rmse(&self.product(""), &self.product("_true"))
    }
}

fn rmse(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    (a - b).pow2().mean().unwrap().sqrt()
}

fn uniform(shape: (usize, usize), seed: u64) -> Array2<f64> {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
    Array2::from_shape_simple_fn(shape, || random.random())
}

fn low_rank(shape: (usize, usize), rank: usize) -> Array2<f64> {
    uniform((shape.0, rank), 1).pow2().dot(&uniform((rank, shape.1), 2).pow2())
}

/// Two smooth components at these places along the rows, and at 40 even steps along the columns.
fn smooth(places: &[f64]) -> Array2<f64> {
    let bump = |x: f64, centre: f64| (-((x - centre) / 9.0).powi(2)).exp();
    Array2::from_shape_fn((places.len(), 40), |(i, j)| {
        bump(places[i], 8.0) * bump(j as f64, 30.0) + 2.0 * bump(places[i], 22.0) * bump(j as f64, 10.0)
    })
}

fn steps(count: usize) -> Vec<f64> {
    (0..count).map(|step| step as f64).collect()
}

fn noisy(clean: &Array2<f64>, width: f64) -> Array2<f64> {
    (uniform(clean.dim(), 3) - 0.5) * width + clean
}

const TOY: &str = "--example toy --rank 2 --row-kernel rbf:7.07 --row-link half-normal --column-kernel rbf:7.07";

#[test]
fn priors_beat_plain_nmf_on_the_toy_and_estimate_its_noise() {
    let scratch = Scratch::new();
    scratch.factor("--example toy --rank 2");
    let plain = scratch.error_to_truth();
    let fit = scratch.factor(TOY);
    assert!(scratch.error_to_truth() < 0.5 * plain, "{} against {plain}", scratch.error_to_truth());
    assert!((fit["noise"].as_f64().unwrap() - 5.0).abs() < 0.1);
    assert!(scratch.table("out/X.csv").values.iter().any(|&value| value < 0.0));
}

#[test]
fn the_toy_sets_its_own_rank_lengths_and_links() {
    let scratch = Scratch::new();
    scratch.factor(TOY);
    let told = scratch.error_to_truth();
    let kernels = "--row-kernel rbf:auto --column-kernel rbf:auto";
    let fit = scratch.factor(&format!("--example toy --rank auto {kernels} --row-link auto --column-link auto"));
    assert!(fit["rank"] == 2 && scratch.error_to_truth() < 1.25 * told, "{}", fit["choices"]);
    assert_eq!(fit["choices"].as_array().unwrap().len(), 5);
    assert!(scratch.text("out/report.html").contains("column length"));
}

#[test]
fn a_large_problem_learns_a_length_for_each_axis_from_held_out_values() {
    let scratch = Scratch::new();
    let clean = Array2::from_shape_fn((6, 50 * 50), |(i, at)| {
        (1.0 + i as f64) * (2.0 + (at / 50) as f64 / 50.0 + ((at % 50) as f64).sin())
    });
    scratch.write("x.csv", &noisy(&clean, 20.0));
    let fit = scratch.factor("x.csv --rank 1 --column-kernel rbf:auto --column-grid 50x50");
    let length = |axis: usize| fit["choices"][axis]["chosen"].as_str().unwrap().parse::<f64>().unwrap();
    assert!(fit["choices"][0]["criterion"] == "held-out" && length(0) > 4.0 * length(1), "{}", fit["choices"]);
}

#[test]
fn intervals_cover_the_truth() {
    let scratch = Scratch::new();
    let fit = scratch.factor(&format!("{TOY} --samples 200"));
    let [lower, upper] = ["lower", "upper"].map(|name| scratch.table(&format!("out/{name}.csv")).values);
    let truth = scratch.product("_true");
    let inside = truth.indexed_iter().filter(|&(at, value)| (lower[at]..=upper[at]).contains(value)).count();
    assert!((0.78..0.98).contains(&(inside as f64 / truth.len() as f64)), "{inside}");
    assert!(fit["posterior"]["r_hat"].as_f64().unwrap() < 1.2);
    let [low, high] = ["D_lower", "D_upper"].map(|name| scratch.table(&format!("out/{name}.csv")).values);
    assert!(low.dim() == (100, 2) && (high - low).iter().all(|&width| width > 0.0));
}

#[test]
fn plain_nmf_finds_its_rank_both_ways() {
    let scratch = Scratch::new();
    scratch.write("x.csv", &noisy(&low_rank((70, 90), 4), 0.1));
    for (how, criterion) in [("auto", "held-out"), ("ard", "relevance")] {
        let fit = scratch.factor(&format!("x.csv --rank {how}"));
        assert!(fit["rank"] == 4 && fit["choices"][0]["criterion"] == criterion, "{}", fit["choices"]);
    }
}

#[test]
fn gaps_are_filled_and_what_was_seen_is_kept() {
    let (scratch, clean) = (Scratch::new(), smooth(&steps(30)) + 0.1);
    let mut holes = clean.clone();
    holes.zip_mut_with(&uniform(clean.dim(), 4), |value, draw| *value = if *draw < 0.6 { f64::NAN } else { *value });
    scratch.write("x.csv", &holes);
    for flags in ["", "--loss kl", "--loss is", "--row-kernel matern32:8 --column-kernel rbf:6 --loss kl"] {
        scratch.factor(&format!("x.csv --rank 3 {flags}"));
        let completed = scratch.table("out/completed.csv").values;
        assert!(rmse(&completed, &clean) < 0.03, "{flags}: {}", rmse(&completed, &clean));
        assert!(holes.iter().zip(&completed).all(|(seen, filled)| seen.is_nan() || seen == filled));
    }
}

#[test]
fn a_blurred_and_decimated_matrix_is_recovered_through_either_form() {
    let (scratch, clean) = (Scratch::new(), smooth(&steps(30)));
    let average =
        |points: usize| Array2::from_shape_fn((points / 2, points), |(i, j)| if j / 2 == i { 0.5 } else { 0.0 });
    scratch.write("a.csv", &average(30));
    scratch.write("b.csv", &average(40));
    scratch.write("y.csv", &noisy(&average(30).dot(&clean).dot(&average(40).t()), 0.1));
    let mut weights = "observation,row,column,weight\n".to_owned();
    for (row, column) in ndarray::indices((30, 40)) {
        writeln!(weights, "{},{row},{column},0.25", row / 2 * 20 + column / 2).unwrap();
    }
    std::fs::write(scratch.path("w.csv"), weights).unwrap();
    for form in ["--left a.csv --right b.csv", "--weights w.csv"] {
        scratch.factor(&format!("y.csv --rank 2 --row-kernel rbf:6 --column-kernel rbf:6 {form}"));
        assert!(rmse(&scratch.product(""), &clean) < 0.02, "{form}: {}", rmse(&scratch.product(""), &clean));
    }
    scratch.refuses("y.csv --rank 2 --left b.csv", 1, "the left matrix has 20 rows, but the data have 15");
    scratch.refuses("y.csv --rank 2 --weights w.csv --shape 30x39", 1, "outside a 30 × 39 matrix");
    scratch.refuses("y.csv --rank 2 --weights a.csv", 1, "a.csv: it needs the columns");
}

#[test]
fn coordinates_place_shuffled_rows_and_a_mirror_is_exact() {
    let (scratch, places) = (Scratch::new(), uniform((60, 1), 5) * 30.0);
    let clean = smooth(places.as_slice().unwrap());
    scratch.write("at.csv", &places);
    scratch.write("x.csv", &noisy(&clean, 3.0));
    let error = |flags: &str| {
        scratch.factor(&format!("x.csv --rank 2 --column-kernel rbf:6 {flags}"));
        rmse(&scratch.product(""), &clean)
    };
    assert!(error("--row-kernel rbf:6 --row-coordinates at.csv") < 0.75 * error("--row-kernel white"));
    error("--column-mirror 0");
    let h = scratch.table("out/H.csv").values;
    assert!(rmse(&h, &h.slice(ndarray::s![.., ..;-1]).to_owned()) < 1e-6);
}

#[test]
fn a_sparse_overcomplete_dictionary_finds_three_rays_in_a_plane() {
    let scratch = Scratch::new();
    scratch.factor("--example plane --rank 3 --column-l1 0.05 --restarts 5");
    let cosines = scratch.table("out/D_true.csv").values.t().dot(&scratch.table("out/D.csv").values);
    assert!(cosines.outer_iter().all(|ray| ray.iter().any(|&cosine| (cosine - 1.0).abs() < 1e-3)), "{cosines}");
}

#[test]
fn new_data_are_projected_on_a_fixed_dictionary() {
    let (scratch, d, h) = (Scratch::new(), uniform((30, 3), 1).pow2(), uniform((3, 8), 2) + 0.1);
    scratch.write("d.csv", &d);
    scratch.write("x.csv", &d.dot(&h));
    for loss in ["squares", "kl", "is"] {
        scratch.factor(&format!("x.csv --dictionary d.csv --loss {loss}"));
        assert!(
            scratch.table("out/D.csv").values == d && rmse(&scratch.table("out/H.csv").values, &h) < 2e-3,
            "{loss}"
        );
    }
}

#[test]
fn a_survey_finds_named_groups_of_samples_in_rows() {
    let (scratch, types) = (Scratch::new(), uniform((3, 50), 1).powi(3));
    let samples = types.select(Axis(0), &[0, 1, 2].repeat(6)) + uniform((18, 50), 2) * 0.1;
    let mut text = (0..50).fold("sample".to_owned(), |text, gene| text + &format!("\t<b>gene {gene}"));
    for (index, row) in samples.outer_iter().enumerate() {
        text = row.iter().fold(text + &format!("\n=s{index}"), |text, value| text + &format!("\t{value}"));
    }
    std::fs::write(scratch.path("x.tsv"), text).unwrap();
    let fit = scratch.factor("x.tsv --transpose --rank 3-4 --loss kl");
    let clusters: Vec<u64> = serde_json::from_value(fit["clusters"].clone()).unwrap();
    assert!(fit["rank"] == 3 && fit["cophenetic"].as_f64().unwrap() > 0.999 && fit["labels"] == fit["clusters"]);
    assert!(clusters == clusters[..3].repeat(6) && clusters[..3].iter().sum::<u64>() == 6, "{clusters:?}");
    assert_eq!(scratch.table("out/D.tsv").names.rows[49], "<b>gene 49");
    assert!(scratch.text("out/H.tsv").starts_with("\t'=s0\t'=s1") && !scratch.text("out/report.html").contains("<b>"));
    assert_eq!(scratch.table("out/survey.tsv").names.columns, ["rank 3", "rank 4"]);
    assert_eq!(scratch.text("out/report.html").matches("<th>Cluster ").count(), 3 + 4);
    let consensus = scratch.table("out/consensus.tsv").values;
    assert!(consensus.indexed_iter().all(|((i, j), &share)| (share > 0.5) == (i % 3 == j % 3)));
}

#[test]
fn threads_do_not_change_a_byte() {
    let scratch = Scratch::new();
    scratch.write("x.csv", &(uniform((150, 700), 1) + low_rank((150, 700), 3)));
    let sampled = "--row-kernel rbf:9 --column-kernel rbf:30 --samples 16 --chains 2";
    for flags in
        ["--restarts 5", "--min-volume", "--loss kl --restarts 3", "--loss kl --column-kernel matern32:4", sampled]
    {
        let [one, three] = [1, 3].map(|threads| {
            scratch.factor(&format!("x.csv --rank 2 --iterations 30 --threads {threads} {flags}"));
            ["out/H.csv", "out/fit.json", "out/report.html"].map(|name| scratch.text(name))
        });
        assert!(one == three, "{flags}");
    }
}

#[test]
fn tiny_and_degenerate_matrices_are_fitted() {
    let scratch = Scratch::new();
    for text in ["5", "1,2,0", "0,0\n0,3\n0,0", "2,2\n2,2", "-1,-2\n-3,-1", "1,NA,3\nNA,NA,NA\n2,NA,6"] {
        std::fs::write(scratch.path("x.csv"), text).unwrap();
        for flags in [
            "--rank 3 --restarts 3",
            "--rank ard",
            "--rank 2 --row-kernel rbf:auto --samples 16",
            "--rank 2 --min-volume",
            "--rank 2 --row-unimodal",
            "--rank ard --row-kernel rbf:2",
        ] {
            scratch.factor(&format!("x.csv {flags}"));
            assert!(scratch.product("").iter().all(|value| (0.0..100.0).contains(value)), "{text:?} {flags}");
        }
    }
}

#[test]
fn what_cannot_be_done_is_refused_and_nothing_is_lost() {
    let scratch = Scratch::new();
    scratch.write("x.csv", &(low_rank((6, 8), 2) - 0.1));
    for (flags, status, expected) in [
        ("--rank 0", 2, "number from 1"),
        ("--rank 2 --row-kernel rbf:-1", 2, "L above 0"),
        ("--rank 2 --loss kl", 1, "x.csv: the kl loss takes no negative data"),
        ("--rank 2 --column-grid 3x3", 1, "9 points, but there are 8 columns"),
        ("--rank 2 --column-grid 2x4 --column-mirror 2", 1, "axes are 0 to 1"),
        ("--rank 2 --row-kernel rbf:1 --column-l1 1", 2, "plain NMF"),
        ("--rank 2 --samples 9000000000000", 1, "6 × 8 matrix at rank 2 with 9000000000000 samples needs about"),
        ("--rank 2 --min-volume --row-kernel rbf:1", 2, "plain NMF"),
        ("--rank 2 --uncertainty x.csv", 1, "must be above 0"),
        ("--rank 2 --dictionary x.csv", 2, "the rank must be at least 8"),
        ("--rank 2 --sheet one", 1, "no variables or sheets"),
        ("--rank 2 -o x.csv/out", 1, "not a directory"),
    ] {
        scratch.refuses(&format!("x.csv {flags}"), status, expected);
    }
    assert!(!scratch.path("factored").exists());
    scratch.command("x.csv --rank 2").assert().success();
    let first = scratch.text("factored/x/D.csv");
    scratch.refuses("x.csv --rank 1", 1, "--force");
    scratch.refuses("x.csv --dictionary factored/x/D.csv --force", 1, "is an input");
    scratch.refuses("factored/x/D.csv --rank 1 -o factored/x --force", 1, "is an input");
    assert_eq!(scratch.text("factored/x/D.csv"), first);

    scratch.factor("x.csv --rank 2 --restarts 2");
    assert!(scratch.path("out/clusters.csv").exists());
    scratch.factor("x.csv --rank 2");
    assert!(!scratch.path("out/clusters.csv").exists());
}

/// For each true component, a column, its angle in degrees to the nearest that was found.
fn angles(truth: &Array2<f64>, found: &Array2<f64>) -> Vec<f64> {
    let directions = |columns: &Array2<f64>| columns / &columns.pow2().sum_axis(Axis(0)).sqrt();
    let cosines = directions(truth).t().dot(&directions(found));
    cosines
        .outer_iter()
        .map(|row| row.fold(0.0, |best, cosine| cosine.max(best)).min(1.0).acos().to_degrees())
        .collect()
}

fn worst(values: Vec<f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

fn warnings(fit: &Value) -> String {
    fit["warnings"].to_string()
}

#[test]
fn minimum_volume_finds_spectra_with_a_background_where_restarts_say_plain_nmf_cannot() {
    let (scratch, spectra) = (Scratch::new(), uniform((60, 3), 1).powi(3) + 0.4);
    let mut mixed = noisy(&spectra.dot(&uniform((3, 300), 2).powi(5)), 0.01).abs();
    scratch.write("x.csv", &mixed);
    let plain = scratch.factor("x.csv --rank 3 --restarts 8");
    assert!(
        warnings(&plain).contains("not unique") && warnings(&plain).contains("--min-volume"),
        "{}",
        plain["stability"]
    );
    assert!(worst(angles(&spectra, &scratch.table("out/D.csv").values)) > 4.0);

    mixed.iter_mut().step_by(7).for_each(|value| *value = f64::NAN);
    scratch.write("gaps.csv", &mixed);
    for flags in ["x.csv --restarts 4", "x.csv --loss kl", "gaps.csv"] {
        let fit = scratch.factor(&format!("{flags} --rank 3 --min-volume"));
        let error = worst(angles(&spectra, &scratch.table("out/D.csv").values));
        assert!(error < 1.5 && !warnings(&fit).contains("not unique"), "{flags}: {error}°, {}", warnings(&fit));
    }
}

#[test]
fn the_volume_does_not_collapse_a_component_when_the_rank_is_too_low() {
    let scratch = Scratch::new();
    scratch.write("x.csv", &((uniform((60, 8), 1).pow2() + 0.5).dot(&(uniform((8, 80), 2).pow2() + 0.2))));
    let misfit = |flags: &str| scratch.factor(&format!("x.csv --loss kl {flags}"))["misfit"].as_f64().unwrap();
    let (three, four) = (misfit("--rank 3"), misfit("--rank 4"));
    assert!(misfit("--rank 4 --min-volume") < four + 0.25 * (three - four));
}

#[test]
fn shares_are_parts_of_each_total_and_labels_follow_them() {
    let scratch = Scratch::new();
    // One sharp signature and one flat one. The last column's highest peak is sharp, but most of it is flat.
    let d = Array2::from_shape_fn((11, 2), |(row, k)| f64::from((row == 0) == (k == 0)));
    scratch.write("x.csv", &d.dot(&ndarray::array![[5.0, 0.0, 3.0], [0.0, 2.0, 1.0]]));
    let fit = scratch.factor("x.csv --rank 2 --loss kl");
    let expected = ndarray::array![[0.0, 1.0, 10.0 / 13.0], [1.0, 0.0, 3.0 / 13.0]];
    assert!(rmse(&scratch.table("out/shares.csv").values, &expected) < 1e-3);
    assert_eq!(fit["labels"], serde_json::json!([2, 1, 1]));
}

#[test]
fn a_dictionary_is_matched_by_name_turned_and_extended() {
    let (scratch, d) = (Scratch::new(), uniform((20, 3), 1).powi(4));
    let h = uniform((3, 30), 2).powi(3);
    let mut data = (0..30).fold("gene".to_owned(), |text, sample| text + &format!(",s{sample}"));
    for (index, row) in d.dot(&h).outer_iter().enumerate() {
        data = row.iter().fold(data + &format!("\ng{index}"), |text, value| text + &format!(",{value}"));
    }
    std::fs::write(scratch.path("x.csv"), data).unwrap();
    // A signature in each row, with the genes backwards and one more than the data have.
    let mut known = (0..21).rev().fold(String::new(), |text, gene| text + &format!(",G{gene}"));
    for (k, name) in ["clock", "tobacco"].into_iter().enumerate() {
        known = (0..20).rev().fold(known + &format!("\n{name},0.5"), |text, gene| text + &format!(",{}", d[[gene, k]]));
    }
    std::fs::write(scratch.path("known.csv"), &known).unwrap();
    for flags in ["--rank 3", "--rank 3 --loss kl --restarts 3", "--rank auto", "--rank 3 --column-link exponential"] {
        scratch.factor(&format!("x.csv --dictionary known.csv {flags}"));
        let found = scratch.table("out/D.csv");
        assert_eq!(found.names.columns, ["clock", "tobacco", "component 3"], "{flags}");
        assert_eq!(found.values.select(Axis(1), &[0, 1]), d.select(Axis(1), &[0, 1]), "{flags}");
        assert!(rmse(&scratch.product(""), &d.dot(&h)) < 5e-3, "{flags}");
    }
    std::fs::write(scratch.path("known.csv"), known.replace("G7,", "other,")).unwrap();
    scratch.refuses("x.csv --dictionary known.csv", 1, "known.csv: it has no row \"g7\"");
}

#[test]
fn a_prior_helps_a_projection_and_its_intervals_hold_the_dictionary_still() {
    let scratch = Scratch::new();
    scratch.factor("--example toy --rank 2");
    let (d, h) = (scratch.table("out/D_true.csv").values, scratch.table("out/H_true.csv").values);
    scratch.write("d.csv", &d);
    let error = |flags: &str| {
        scratch.factor(&format!("--example toy --dictionary d.csv {flags}"));
        rmse(&scratch.table("out/H.csv").values, &h)
    };
    assert!(error("") * 0.6 > error("--column-kernel rbf:7 --samples 40"));
    assert!(scratch.table("out/D.csv").values == d && rmse(&scratch.table("out/D_upper.csv").values, &d) < 1e-9);
}

#[test]
fn uncertainties_keep_bad_values_from_the_fit() {
    let (scratch, clean) = (Scratch::new(), smooth(&steps(30)) + 0.1);
    let deviations = uniform(clean.dim(), 7).mapv(|draw| if draw < 0.2 { 1.0 } else { 0.01 });
    // Uniform noise of width √12 has a deviation of 1.
    scratch.write("x.csv", &((uniform(clean.dim(), 3) - 0.5) * 12_f64.sqrt() * &deviations + &clean));
    scratch.write("sd.csv", &deviations);
    for flags in ["--rank 3", "--rank auto", "--rank 3 --row-kernel rbf:6 --column-kernel rbf:6"] {
        scratch.factor(&format!("x.csv {flags}"));
        let unweighted = rmse(&scratch.product(""), &clean);
        let fit = scratch.factor(&format!("x.csv {flags} --uncertainty sd.csv"));
        assert!(rmse(&scratch.product(""), &clean) < 0.2 * unweighted, "{flags}");
        assert!((fit["noise"].as_f64().unwrap() - 1.0).abs() < 0.2, "{flags}: {}", fit["noise"]);
    }
}

#[test]
fn unimodal_components_have_one_peak_and_still_fit() {
    let scratch = Scratch::new();
    let profiles =
        Array2::from_shape_fn((3, 80), |(k, time)| (-((time as f64 - 25.0 - 14.0 * k as f64) / 7.0).powi(2)).exp());
    let values = noisy(&(uniform((40, 3), 1).pow2() + 0.1).dot(&profiles), 0.04).abs();
    scratch.write("x.csv", &values);
    scratch.write("turned.csv", &values.t().to_owned());
    for flags in ["x.csv --column-unimodal", "x.csv --column-unimodal --loss kl", "turned.csv --row-unimodal"] {
        let free = scratch
            .factor(&format!("{} --rank 3", flags.replace("--column-unimodal", "").replace("--row-unimodal", "")));
        let fit = scratch.factor(&format!("{flags} --rank 3"));
        assert!(fit["misfit"].as_f64().unwrap() < 1.15 * free["misfit"].as_f64().unwrap(), "{flags}");
        let found = match flags.contains("row") {
            true => scratch.table("out/D.csv").values,
            false => scratch.table("out/H.csv").values.reversed_axes(),
        };
        for profile in found.columns() {
            let rises: Vec<bool> = profile
                .windows(2)
                .into_iter()
                .filter(|pair| pair[1] != pair[0])
                .map(|pair| pair[1] > pair[0])
                .collect();
            assert!(rises.is_sorted_by(|a, b| a >= b), "{flags}: {profile}");
        }
        let error = worst(angles(&profiles.t().to_owned(), &found));
        assert!(error < 15.0, "{flags}: {error}°");
    }
}

#[test]
fn a_sparse_matrix_too_large_to_write_out_is_fitted_and_refused_a_prior() {
    let (scratch, side) = (Scratch::new(), 400_000);
    let mut text = format!("%%MatrixMarket matrix coordinate integer general\n{side} {side} 800\n");
    for (row, column) in ndarray::indices((40, 20)) {
        writeln!(text, "{} {} {}", 1 + row * 9000, 1 + column + row / 20 * 20, 1 + row % 3).unwrap();
    }
    std::fs::write(scratch.path("x.mtx"), text).unwrap();
    for loss in ["squares", "kl"] {
        let fit = scratch.factor(&format!("x.mtx --rank 2 --loss {loss} --format npy --iterations 20"));
        let labels = &fit["labels"].as_array().unwrap()[..40];
        assert!(labels.chunk_by(|a, b| a == b).map(<[Value]>::len).eq([20, 20]), "{loss}: {labels:?}");
        assert!(fit["misfit"].as_f64().unwrap() < 1.0, "{loss}: {}", fit["misfit"]);
    }
    scratch.refuses("x.mtx --rank 2 --row-kernel rbf:3", 1, "with its zeros written out");
}

#[test]
fn the_maps_of_a_cube_come_back_in_its_shape() {
    let scratch = Scratch::new();
    std::fs::copy("tests/fixtures/matrices/cube.npy", scratch.path("cube.npy")).unwrap();
    let fit = scratch.factor("cube.npy --rank 2 --column-mirror 0:0.5");
    assert!(fit["settings"]["column grid"] == "2x3" && fit["settings"]["column mirror"] == "0:0.5");
    let maps = Table::read(&scratch.path("out/H_maps.npy"), &Reading::default(), None).unwrap();
    assert_eq!(maps.grid, Some(vec![2, 3]));
    assert_eq!(maps.values.into_dense().unwrap(), scratch.table("out/H.npy").values);
    assert!(scratch.text("out/report.html").contains("mirrored along axis 0"));
}

#[test]
fn lengths_and_shapes_that_are_auto_are_sampled() {
    let fit = Scratch::new().factor("--example toy --rank 2 --row-kernel rbf:7.07 --row-link half-normal --column-kernel rbf:auto --column-link auto --samples 200");
    let sampled = fit["posterior"]["sampled"].as_array().unwrap();
    assert_eq!(sampled.len(), 2);
    for (found, (setting, truth)) in sampled.iter().zip([("column length", 7.07), ("column link shape", 1.0)]) {
        let [lower, upper] = ["lower", "upper"].map(|end| found[end].as_f64().unwrap());
        assert!(found["setting"] == setting && lower < 1.2 * truth && upper > truth / 1.2, "{found}");
        assert!((1.1..3.0).contains(&(upper / lower)), "{found}");
    }
}

#[test]
fn a_shrinking_prior_finds_the_rank_of_the_toy_in_one_fit() {
    let scratch = Scratch::new();
    let fit = scratch.factor(&TOY.replace("--rank 2", "--rank ard --max-rank 8"));
    assert!(fit["rank"] == 2 && fit["choices"][0]["criterion"] == "relevance", "{}", fit["choices"]);
    assert!(scratch.error_to_truth() < 0.35);
}

#[test]
fn a_sample_of_zeros_has_no_shares_and_no_cluster() {
    let scratch = Scratch::new();
    let counts = ndarray::array![[9.0, 0.0, 1.0, 8.0, 2.0], [1.0, 0.0, 7.0, 2.0, 9.0], [5.0, 0.0, 3.0, 4.0, 4.0]];
    scratch.write("counts.csv", &counts);
    for flags in ["--loss squares", "--loss kl", "--row-kernel rbf:1"] {
        scratch.command(&format!("counts.csv -k 2 --restarts 4 -o out --force {flags}")).assert().success();
        assert_eq!(scratch.table("out/shares.csv").values.column(1).to_vec(), [0.0; 2], "{flags}");
        let clusters = scratch.table("out/clusters.csv").values.into_iter().collect::<Vec<_>>();
        assert!(clusters[1].is_nan() && clusters[0] == clusters[3] && clusters[0] != clusters[2], "{clusters:?}");
    }
}

/// The worst correlation of an example's true component with the nearest that was found.
fn likeness(scratch: &Scratch, found: &str) -> f64 {
    let centred = |name: &str| {
        let values = scratch.table(name).values;
        let values = &values - &values.mean_axis(Axis(0)).unwrap();
        &values / &values.pow2().sum_axis(Axis(0)).sqrt()
    };
    let correlations = centred("truth/D_true.csv").t().dot(&centred(found));
    correlations.fold_axis(Axis(1), -1.0, |best, next| next.max(*best)).fold(1.0, |worst, next| next.min(worst))
}

#[test]
fn a_baseline_keeps_the_background_out_of_the_spectra_through_gaps() {
    let scratch = Scratch::new();
    scratch.command("--example reaction --rank 3 -o truth").assert().success();
    assert!(scratch.text("truth/fit.json").contains("try --baseline") && likeness(&scratch, "truth/D.csv") < 0.8);
    assert!(scratch.text("truth/report.html").contains("Raman shift (1/cm)"));

    let whole = scratch.table("truth/X.csv").values;
    scratch
        .write("x.csv", &(&whole + &uniform(whole.dim(), 5).mapv(|chance| if chance < 0.2 { f64::NAN } else { 0.0 })));
    let fit = scratch.factor("x.csv --rank 3 --row-kernel rbf:2 --baseline --sum-to-one");
    assert!(likeness(&scratch, "out/D.csv") > 0.95 && fit["warnings"] == serde_json::json!([]), "{}", fit["warnings"]);
    assert!(rmse(&(scratch.product("") + scratch.table("out/baseline.csv").values), &whole) < 0.025);
    assert!(rmse(&scratch.table("out/completed.csv").values, &whole) < 0.015);
    assert!(scratch.table("out/H.csv").values.sum_axis(Axis(0)).iter().all(|sum| (sum - 1.0).abs() < 1e-9));

    // With no noise, and on a detector's large offset.
    let peaks = scratch.table("truth/D_true.csv").values.dot(&scratch.table("truth/H_true.csv").values);
    let glow = Array2::from_shape_fn(peaks.dim(), |(row, column)| {
        500.0 + 3.0 * (-(row as f64) / (200 + 4 * column) as f64).exp()
    });
    scratch.write("clean.csv", &(peaks + glow));
    scratch.factor("clean.csv --rank 3 --row-kernel rbf:2 --baseline");
    assert!(likeness(&scratch, "out/D.csv") > 0.95, "{}", likeness(&scratch, "out/D.csv"));
    scratch.refuses("x.csv --rank 3 --baseline --loss kl", 2, "squares");
}

#[test]
fn each_component_keeps_its_own_prior_and_the_shares_get_intervals() {
    let scratch = Scratch::new();
    let curve = |(row, k): (usize, usize)| (-((row as f64 - [20.0, 45.0][k]) / [2.0, 40.0][k]).powi(2)).exp();
    let (d, h) = (Array2::from_shape_fn((60, 2), curve), uniform((2, 30), 1).pow2());
    scratch.write("x.csv", &noisy(&d.dot(&h), 0.1));
    for (kernels, sharp) in [("rbf:1.5/rbf:auto", 0), ("rbf:25/matern32:2", 1)] {
        let flags = "--row-link exponential/half-normal --samples 100 --baseline 400";
        let fit = scratch.factor(&format!("x.csv --rank 2 --row-kernel {kernels} {flags}"));
        let found = scratch.table("out/D.csv").values;
        assert!(found[[20, sharp]] > 0.9 && found[[45, sharp]] < 0.3 && found[[45, 1 - sharp]] > 0.9, "{kernels}");
        assert_eq!(fit["rows"]["link"], "exponential/half-normal");
        let [lower, mean, upper] =
            ["lower", "mean", "upper"].map(|end| scratch.table(&format!("out/shares_{end}.csv")).values);
        assert!((&upper - &lower).iter().all(|width| *width > 0.0) && (mean.sum() - 30.0).abs() < 1e-9);
    }
    scratch.refuses("x.csv --rank 3 --row-kernel rbf:1/rbf:9", 2, "the rank must be 2");
}

#[test]
fn amounts_that_add_up_to_one_give_the_components_their_scale() {
    let scratch = Scratch::new();
    let (d, h) = (uniform((30, 3), 1).pow2() * ndarray::array![1.0, 5.0, 0.5], uniform((3, 80), 2).powi(6));
    let h = &h / &h.sum_axis(Axis(0));
    scratch.write("x.csv", &noisy(&d.dot(&h), 0.01));
    scratch.write("d.csv", &d);
    scratch.factor("x.csv --dictionary d.csv --sum-to-one");
    assert!(rmse(&scratch.table("out/H.csv").values, &h) < 0.003);
    let fit = scratch.factor("x.csv --rank 3 --min-volume --sum-to-one");
    let sizes = |d: &Array2<f64>| d.sum_axis(Axis(0)).fold(0.0, |most, size| size.max(most));
    assert!((sizes(&scratch.table("out/D.csv").values) / sizes(&d) - 1.0).abs() < 0.03 && fit["warnings"][0].is_null());

    scratch.write("x.csv", &noisy(&d.dot(&(&h * &(uniform((1, 80), 4) + 0.2))), 0.01));
    assert!(scratch.factor("x.csv --rank 3 --sum-to-one")["warnings"].to_string().contains("do not add up to one"));
}

#[test]
fn a_folder_of_spectra_is_a_matrix_whose_labels_can_be_its_coordinates() {
    let (scratch, places) = (Scratch::new(), (0..30).map(|row| f64::from(row).powf(1.1)).collect::<Vec<_>>());
    let x = noisy(&smooth(&places), 0.1);
    std::fs::create_dir(scratch.path("run")).unwrap();
    for (index, column) in x.columns().into_iter().enumerate() {
        let mut text = "shift (1/cm);counts\r\n".to_owned();
        places.iter().zip(column).for_each(|(place, value)| write!(text, "{place:.4};{value:.8}\r\n").unwrap());
        text += ">>>>>End of the data<<<<<";
        std::fs::write(scratch.path(&format!("run/scan{}.csv", index + 1)), text.replace('.', ",")).unwrap();
    }
    std::fs::write(scratch.path("run/notes.docx"), "of another kind").unwrap();
    scratch.write("x.csv", &x);
    scratch.write("places.csv", &Array2::from_shape_vec((30, 1), places).unwrap());
    scratch.factor("x.csv --rank 2 --row-kernel rbf:6 --row-coordinates places.csv");
    let expected = scratch.product("");
    scratch.factor("run --rank 2 --row-kernel rbf:6 --row-coordinates labels");
    assert!(rmse(&scratch.product(""), &expected) < 1e-3 && scratch.table("out/H.csv").names.columns[9] == "scan10");
    assert!(scratch.text("out/report.html").contains("against shift (1/cm)"));

    std::fs::write(scratch.path("run/scan7.csv"), scratch.text("run/scan7.csv").replacen("0,0000", "0,5000", 1))
        .unwrap();
    scratch.refuses("run --rank 2 -o other", 1, "scan7.csv: its axis is not that of scan1.csv");
    scratch.refuses("x.csv --rank 2 --row-coordinates labels -o other", 1, "no labels");
}

#[test]
fn labels_are_numbers_with_any_unit_unless_a_comma_leaves_doubt() {
    let numbers = |labels: [&str; 2]| separate::table::Names::numbers(&labels.map(str::to_owned)).ok();
    assert_eq!(numbers(["400 nm", "410,5 nm"]), Some(vec![400.0, 410.5]));
    assert_eq!(numbers(["t=-1e-2", "t=0,125"]), Some(vec![-0.01, 0.125]));
    assert_eq!([["900", "1,000"], ["1 s", "2 min"]].map(numbers), [None, None]);
}
