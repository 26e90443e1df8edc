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

    fn table(&self, name: &str) -> Table {
        Table::read(&self.path(name), &Reading::default()).unwrap()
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
    let fit = scratch.factor("x.tsv --transpose --rank 2-3 --loss kl");
    let clusters: Vec<u64> = serde_json::from_value(fit["clusters"].clone()).unwrap();
    assert!(fit["rank"] == 3 && fit["cophenetic"].as_f64().unwrap() > 0.999 && fit["labels"] == fit["clusters"]);
    assert!(clusters == clusters[..3].repeat(6) && clusters[..3].iter().sum::<u64>() == 6, "{clusters:?}");
    assert_eq!(scratch.table("out/D.tsv").names.rows[49], "<b>gene 49");
    assert!(scratch.text("out/H.tsv").starts_with("\t'=s0\t'=s1") && !scratch.text("out/report.html").contains("<b>"));
    let consensus = scratch.table("out/consensus.tsv").values;
    assert!(consensus.indexed_iter().all(|((i, j), &share)| (share > 0.5) == (i % 3 == j % 3)));
}

#[test]
fn threads_do_not_change_a_byte() {
    let scratch = Scratch::new();
    scratch.write("x.csv", &(uniform((150, 700), 1) + low_rank((150, 700), 3)));
    let sampled = "--row-kernel rbf:9 --column-kernel rbf:30 --samples 16 --chains 2";
    for flags in ["--restarts 5", "--loss kl --restarts 3", "--loss kl --column-kernel matern32:4", sampled] {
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
        for flags in ["--rank 3 --restarts 3", "--rank ard", "--rank 2 --row-kernel rbf:auto --samples 16"] {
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
        ("--rank 2 --loss kl", 1, "x.csv: wrong sign: the kl loss takes no negative data"),
        ("--rank 2 --column-grid 3x3", 1, "9 points, but there are 8 columns"),
        ("--rank 2 --column-grid 2x4 --column-mirror 2", 1, "axes are 0 to 1"),
        ("--rank 2 --row-kernel rbf:1 --column-l1 1", 2, "plain NMF"),
        ("--rank 2 --samples 9000000000000", 1, "6 × 8 matrix at rank 2 with 9000000000000 samples needs about"),
        ("--rank 2 -o x.csv/out", 1, "not a folder"),
    ] {
        scratch.refuses(&format!("x.csv {flags}"), status, expected);
    }
    assert!(!scratch.path("factored").exists());
    scratch.command("x.csv --rank 2").assert().success();
    let first = scratch.text("factored/x/D.csv");
    scratch.refuses("x.csv --rank 1", 1, "--force");
    assert_eq!(scratch.text("factored/x/D.csv"), first);
}
