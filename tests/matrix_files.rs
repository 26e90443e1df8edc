//! Matrices in the files that other programs write. `fixtures/matrices/make.py` made them.

use std::path::{Path, PathBuf};

use ndarray::{Array2, array};
use rand::{RngExt, SeedableRng};
use separate::table::{Notice, Reading, Table, Values};

const GENES: [&str; 4] = ["TP53", "BRCA1", "ACTB", "Größe"];

/// A file that holds the usual matrix.
struct Fixture {
    name: &'static str,
    sparse: bool,
    named: bool,
    /// Whether it needs the `formats` feature.
    heavy: bool,
}

const FIXTURES: [Fixture; 14] = [
    Fixture { name: "table.tsv.gz", sparse: false, named: true, heavy: false },
    Fixture { name: "struct.mat", sparse: false, named: true, heavy: false },
    Fixture { name: "sparse.mat", sparse: true, named: true, heavy: false },
    Fixture { name: "array.mtx", sparse: false, named: false, heavy: false },
    Fixture { name: "tenx", sparse: true, named: true, heavy: false },
    Fixture { name: "book.xlsx", sparse: false, named: true, heavy: true },
    Fixture { name: "arrays.npz", sparse: false, named: true, heavy: true },
    Fixture { name: "csr.npz", sparse: true, named: false, heavy: true },
    Fixture { name: "coo.npz", sparse: true, named: false, heavy: true },
    Fixture { name: "v73.mat", sparse: false, named: true, heavy: true },
    Fixture { name: "cells.h5ad", sparse: true, named: true, heavy: true },
    Fixture { name: "categories.h5ad", sparse: false, named: true, heavy: true },
    Fixture { name: "complex.npz", sparse: false, named: false, heavy: true },
    Fixture { name: "tenx.h5", sparse: true, named: true, heavy: true },
];

fn usual() -> Array2<f64> {
    array![[1.5, 0.0, 0.0], [0.0, 2.0, 0.0], [3.0, 0.0, 40.0], [0.0, 0.0, 5.0]]
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/matrices").join(name)
}

fn read(name: &str, part: Option<&str>) -> separate::Result<Table> {
    Table::read(&fixture(name), &Reading::default(), part)
}

fn written(name: &str, bytes: impl AsRef<[u8]>) -> separate::Result<Table<ndarray::Array2<f64>>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    Table::read(&folder.path().join(name), &Reading::default(), None)?.into_dense()
}

#[test]
fn every_format_gives_the_same_numbers_and_names_or_says_what_the_build_lacks() {
    for Fixture { name, sparse, named, heavy } in FIXTURES {
        if heavy && !cfg!(feature = "formats") {
            assert!(read(name, None).unwrap_err().to_string().contains("lacks the `formats` feature"), "{name}");
            continue;
        }
        let table = read(name, None).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(matches!(table.values, Values::Sparse(_)), sparse, "{name}");
        assert_eq!(table.values.into_dense().unwrap(), usual(), "{name}");
        assert_eq!(table.names.rows, GENES[..if named { 4 } else { 0 }], "{name}");
        assert_eq!(table.names.columns.concat(), if named { "abc" } else { "" }, "{name}");
    }
}

#[test]
fn a_cube_has_its_last_axis_as_rows_in_any_order_of_storage() {
    let heavy = cfg!(feature = "formats").then_some("cube73.mat");
    for name in ["cube.npy", "cube.mat"].into_iter().chain(heavy) {
        let cube = read(name, None).unwrap();
        assert_eq!(cube.grid, Some(vec![2, 3]), "{name}");
        let expected = Array2::from_shape_fn((4, 6), |(band, pixel)| (4 * pixel + band) as f64);
        assert_eq!(cube.values.into_dense().unwrap(), expected, "{name}");
    }
    assert_eq!(read("cube.mat", None).unwrap().names.rows, ["400", "410", "420", "430"]);
}

#[test]
fn the_largest_part_is_read_with_a_notice_and_another_can_be_named() {
    let heavy = [("book.xlsx", "doses"), ("arrays.npz", "doses")].into_iter().filter(|_| cfg!(feature = "formats"));
    for (name, part) in heavy.chain([("struct.mat", "doses")]) {
        let notice = read(name, None).unwrap().notices.remove(0);
        assert!(matches!(notice, Notice::VariableChosen { .. } | Notice::SheetChosen { .. }), "{name}");
        let doses = read(name, Some(part)).unwrap().values.into_dense().unwrap();
        assert_eq!(doses.flatten().to_vec(), [7.0, 8.0], "{name}");
        let message = read(name, Some("nothing")).unwrap_err().to_string().to_lowercase();
        assert!(message.contains("no matrix named \"nothing\"") && message.contains("doses"), "{message}");
    }
    if cfg!(feature = "formats") {
        assert_eq!(read("cells.h5ad", Some("doubled")).unwrap().values.into_dense().unwrap(), usual() * 2.0);
    }
}

#[test]
fn matrix_market_has_symmetries_and_its_faults_are_placed() {
    let file = |kind: &str, body: &str| written("m.mtx", format!("%%MatrixMarket matrix {kind}\r\n% note\n\n{body}"));
    for (kind, body, expected) in [
        ("coordinate pattern symmetric", "2 2 2\n1 1\n2 1\n", array![[1.0, 1.0], [1.0, 0.0]]),
        ("coordinate real skew-symmetric", "2 2 1\n2 1 3e0", array![[0.0, -3.0], [3.0, 0.0]]),
        ("array integer symmetric", "2 2\n1\n2\n3\n", array![[1.0, 2.0], [2.0, 3.0]]),
    ] {
        assert_eq!(file(kind, body).unwrap().values, expected, "{kind}");
    }
    for (body, expected) in [
        ("", "ends before"),
        ("2 2 2\n1 1 5\n", "ends before"),
        ("2 2 1\n0 1 5\n", "line 5: expected a row from 1 to 2"),
        ("2 2 1\n1 1 5\n2 2 5\n", "line 6: there are more entries"),
        ("2 2 99999999999999\n", "needs about"),
    ] {
        let message = file("coordinate real general", body).unwrap_err().to_string();
        assert!(message.contains("m.mtx") && message.contains(expected), "{message}");
    }
}

#[test]
fn labels_beside_the_numbers_are_not_taken_for_data() {
    for (text, first_name) in [
        ("GeneID,a,b\n7157,1,2\n672,3,4\n", "7157"),
        ("a,b,wavelength\n1,2,400\n3,4,410\n", "400"),
        ("a,b,wavelength,remark\n-,-,-,-\n1,2,400,good\n3,4,410,\n", "400"),
        ("Wavelength_nm,a,b\n400,1,2\n410,3,4\n", "400"),
        ("symbol,EntrezID,a,b\nTP53,7157,1,2\nBRCA1,672,3,4\n", "TP53"),
        ("type,context,a,b\nC>A,ACA,1,2\nC>A,ACC,3,4\n", "C>A ACA"),
        ("Geneid,Chr,Start,End,Strand,Length,a,b\nx,1,10,90,+,80,1,2\ny,X,20,50,+,30,3,4\n", "x"),
        (",,a,b\nx,11,1,2\ny,12,3,4\n", "x"),
    ] {
        let table = written("t.csv", text).unwrap();
        assert_eq!((table.values, &*table.names.rows[0]), (array![[1.0, 2.0], [3.0, 4.0]], first_name), "{text}");
        assert!(!table.notices.is_empty(), "{text}");
    }
    let unknown_ids = "code,a,b\n90412,1,2\n7157,3,1\n672001,0,5\n55120,2,2\n81003,1,0\n";
    assert_eq!(written("t.csv", unknown_ids).unwrap().notices, [Notice::PossibleRowNames]);
    let unknown_axis = "a,b,x\n4,2,400\n3,1,410\n0,5,420\n2,2,430\n1,0,440\n";
    assert_eq!(written("t.csv", unknown_axis).unwrap().notices, [Notice::PossibleLabels(3)]);
    let samples = written("t.csv", "gene,Sample (1),Sample (2),Sample 3\nx,1,2,3\ny,3,4,1\n").unwrap();
    assert!(samples.values.ncols() == 3 && samples.notices.is_empty());
}

#[test]
fn points_that_might_mark_thousands_are_not_taken_for_decimals() {
    for text in ["1.910\t583\n12\t2.044\n", "1.910;583\n1.200;44\n", "1,910;583\n12;2,044\n"] {
        assert_eq!(written("t.tsv", text).unwrap_err().kind(), separate::ErrorKind::AmbiguousDecimals, "{text}");
    }
    let noticed = |text: &str| written("t.tsv", text).unwrap().notices;
    assert!(matches!(noticed("583\t1.910\n12\t2.044\n")[..], [Notice::PossibleThousands(_)]));
    assert_eq!(noticed("1.910\t583\n0.125\t2.044\n"), []);
}

#[test]
fn further_headers_and_totals_are_not_data() {
    let body = "w,5,9,2,7\nx,1,8,30,4\ny,6,2,3,1\nz,2,2,9,3\n";
    let totalled = "w,5,9,2,7,23\nx,1,8,30,4,43\ny,6,2,3,1,12\nz,2,2,9,3,16\n";
    for (text, columns) in [
        (format!("group,a,,b,\nreplicate,1,2,1,2\ngene,,,,\n{body}"), "a 1|a 2|b 1|b 2"),
        (format!(",a,a,b,b\n,4,8,4,8\n{body}"), "a 4|a 8|b 4|b 8"),
        (format!("gene,a,a,b,b\nMaus,1,2,1,2\n{body}"), "a 1|a 2|b 1|b 2"),
        (format!("stage,0,0,5,5\nreplicate,1,2,1,2\n{body}"), "0 1|0 2|5 1|5 2"),
        (format!("gene,a,a,b,b\n{body}"), "a|a|b|b"),
        (format!("Symbol,1042,1007,2093,1055\n{body}"), "1042|1007|2093|1055"),
        (format!("gene,a,b,c,d,Total\n{totalled}All,14,21,44,15,\n"), "a|b|c|d"),
        (format!("gene,a,b,c,d,Razem\n{totalled}"), "a|b|c|d"),
        (format!("gene,a,b,c,d\n{body}Sum,14,21,44,15\nMean,3.5,5.25,11,3.75\n"), "a|b|c|d"),
    ] {
        let table = written("t.csv", &text).unwrap();
        assert_eq!(table.values, written("t.csv", body).unwrap().values, "{text}");
        assert_eq!((table.names.rows.concat(), table.names.columns.join("|")), ("wxyz".into(), columns.into()));
    }
    let unknown = written("t.csv", format!("Stoff,1042,1007,2093,1055\n{body}"));
    assert_eq!(unknown.unwrap_err().kind(), separate::ErrorKind::PossibleHeader);
    let measured = written("t.csv", format!("gene,a,b,c,d\n{body}Total protein,9,21,44,15\n")).unwrap();
    assert_eq!(measured.values.nrows(), 5);
}

#[cfg(feature = "formats")]
#[test]
fn any_float_type_is_read_from_the_latest_hdf5() {
    let values = |part| read("latest.h5", Some(part)).unwrap().values.into_dense().unwrap();
    assert_eq!(values("half"), usual());
    assert_eq!(values("long"), ndarray::concatenate(ndarray::Axis(1), &[(-usual()).view(); 9]).unwrap());
}

#[cfg(feature = "formats")]
#[test]
fn times_stay_times_and_a_formula_needs_its_value() {
    assert_eq!(read("times.xlsx", None).unwrap().names.columns, ["09:30:00", "26:00:00", "00:00:01.250"]);
    assert!(read("formula.xlsx", None).unwrap_err().to_string().contains("line 3, column 3: a formula"));
}

#[test]
fn damaged_files_give_a_consistent_matrix_or_an_error() {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    let names = FIXTURES.iter().map(|fixture| fixture.name).chain(["cube.npy", "cube.mat", "latest.h5"]);
    for name in names.filter(|name| fixture(name).is_file()) {
        let original = std::fs::read(fixture(name)).unwrap();
        for _ in 0..200 {
            let mut bytes = original.clone();
            for _ in 0..random.random_range(1..4) {
                let at = random.random_range(0..bytes.len());
                match random.random_range(0..8) {
                    0 => bytes.truncate(at + 1),
                    1 => bytes[at] = 0,
                    _ => bytes[at] = random.random(),
                }
            }
            if let Ok(Table { values, names, .. }) = written(name, &bytes) {
                assert!(!values.is_empty() && [0, values.nrows()].contains(&names.rows.len()), "{name}");
                assert!([0, values.ncols()].contains(&names.columns.len()), "{name}");
            }
        }
    }
}
