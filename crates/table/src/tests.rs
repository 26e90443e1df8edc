//! Files as programs and people write them, and damaged ones.

use ndarray::array;
use rand::RngExt;

use super::*;

fn read(name: &str, bytes: impl AsRef<[u8]>, reading: Reading) -> Result<Table<ndarray::Array2<f64>>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    Table::read(&folder.path().join(name), &reading, None)?.into_dense()
}

fn text(text: &str) -> Result<Table<ndarray::Array2<f64>>> {
    read("table.csv", text, Reading::default())
}

fn npy(kind: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn every_spelling_of_a_table_gives_the_same_numbers_and_names() {
    for spelling in [
        "gene,a,b,c\nx,1.5,-2,3\ny,4,1200.25,6\n",
        "\u{feff}gene;a;b;c\r\nx;1,5;-2;3\r\ny;4;1.200,25;6",
        "gene\ta\tb\tc\t\rx\t1,5\t−2\t3\t\ry\t4\t1 200,25\t6\t\r",
        "Expression, by gene\n\n,,,\ngene, a, b, c\nx, 1.5, -2, 3\n,,,\n\ny,4,\"1,200.25\",6\n,,,\n",
        "Expression;;;\nExported;2026;;\ngene;a;b;c\nx;1.5;-2;3\ny;4;1.20025E+03;6\n",
        "sep=;\ngene;a;b;c\nx;1.5;-2;3\ny;4;1200.25;6\n",
        "\"a\" \"b\" \"c\"\n\"x\" 1.5 -2 3\n\"y\" 4 1200.25 6\n",
        "# made by hand\n  gene    a        b  c\n  x     1.5       -2  3\n  y       4  1200.25  6\n# the end\n",
        "a,b,c,gene,remark\n1.5,-2,3,x,\n4,1200.25,6,y,checked\n",
        "gene,about,a,b,c\n,,mg,mg,%\nx,first,1.5,-2,3\ny,second,4,1200.25,6\n",
        ",gene,a,b,c\n,x,1.5,-2,3\n,y,4,1200.25,6\n",
    ] {
        let table = text(spelling).unwrap_or_else(|error| panic!("{spelling:?}: {error}"));
        assert_eq!(table.values, array![[1.5, -2.0, 3.0], [4.0, 1200.25, 6.0]], "{spelling:?}");
        assert_eq!(
            (table.names.rows.concat(), table.names.columns.concat()),
            ("xy".into(), "abc".into()),
            "{spelling:?}"
        );
    }
}

#[test]
fn names_that_are_numbers_are_told_from_data() {
    for (spelling, shape, noticed) in [
        ("1,2,3\n2,4,6\n3,6,9\n", (3, 3), false),
        (",5,3\n2,4,6\n9,6,9\n1,1,1\n", (4, 3), false),
        (",0,1\n0,7,5\n1,2,9\n", (2, 2), true),
        ("0,1,2,3,4\n7,5,8,1,1\n2,9,4,4,0\n", (2, 5), true),
        ("Wavelength (nm),a,b\n400,7,5\n410,2,9\n", (2, 2), true),
        ("sample,400,410,425\nx,7,5,1\ny,2,9,1\n", (2, 3), true),
        ("x,7,5,1\ny,2,9,1\n", (2, 3), false),
        ("a,b\n7,5\n2,9\n", (2, 2), false),
        ("position\n1.5\n2\n", (2, 1), false),
    ] {
        let table = text(spelling).unwrap();
        assert_eq!((table.values.dim(), !table.notices.is_empty()), (shape, noticed), "{spelling:?}");
    }
    let told = Reading { header: Some(true), row_names: Some(true), ..Reading::default() };
    assert_eq!(read("t.csv", "1,2\n3,4\n", told).unwrap().values, array![[4.0]]);
}

#[test]
fn gaps_are_missing_values() {
    let table = text("1,,NA,2\nnan,#N/A,3,\n").unwrap();
    assert_eq!(table.values.mapv(f64::is_nan), array![[false, true, true, false], [true, true, false, true]]);
}

#[test]
fn faults_are_placed_by_line_and_column() {
    for (spelling, expected) in [
        ("a,b,c\r\n\r\n1,2,3\r\n4,5\r\n7,8,9\r\n", "line 4, column 3: the row has 2 cells"),
        ("1,2\n1,2,3\n4,5,6\n", "line 1, column 3: the row has 2 cells"),
        ("1,2\n3,4,5\n6,7\n", "line 2, column 3: the row has 3 cells"),
        ("a,b\n1,2\n3,oops\n", "line 3, column 2: \"oops\" is not a number"),
        ("1,oops,3\n4,5,6\n", "line 1, column 2: \"oops\""),
        ("#DIV/0!,2,3\n4,5,6\n", "line 1, column 1: \"#DIV/0!\""),
        ("1,2\noops,4\n5,6\n7,8\n", "line 2, column 1: \"oops\""),
        ("a,b,c,d\n1,2,3\n4,5,6\n", "line 1: the header has 4 cells"),
        ("1,2\n3,inf\n", "line 2, column 2: \"inf\" is infinite"),
        ("1\t1,234\n2\t3\n", "decimals or thousands"),
        ("1.5;2.5\n3,5;4\n", "another decimal mark"),
        ("only,words\n", "no table"),
        ("", "no table"),
    ] {
        let message = text(spelling).map(|table| table.values).unwrap_err().to_string();
        assert!(message.contains("table.csv") && message.contains(expected), "{spelling:?}: {message}");
    }
}

#[test]
fn arrays_of_any_type_and_order_are_read() {
    let expected = array![[1.0, 2.0], [0.0, 3.0]];
    for bytes in [
        npy("|u1", "False", "(2, 2)", &[1, 2, 0, 3]),
        npy(">i2", "True", "(2, 2)", &[0, 1, 0, 0, 0, 2, 0, 3]),
        npy("<f2", "False", "(2, 2)", &[0, 0x3c, 0, 0x40, 0, 0, 0, 0x42]),
    ] {
        assert_eq!(read("a.NPY", bytes, Reading::default()).unwrap().values, expected);
    }
    for (bytes, expected) in [
        (npy("<f8", "False", "(2, 2)", &[0; 31]), "ends before"),
        (npy("<f8", "False", "(4000000, 4000000)", &[]), "4000000 × 4000000 matrix needs about"),
        (npy("<f8", "False", "(99999999999, 99999999999)", &[]), "needs about"),
        (npy("<c8", "False", "(1, 1)", &[0; 8]), "not a real number"),
    ] {
        let message = read("a.npy", bytes, Reading::default()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn what_is_written_reads_back_and_formulas_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let list = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let names = Names { rows: list(&["=1+1", "a,\"b\"\tc"]), columns: list(&["@x", "y", "-2.5"]), corner: "id".into() };
    let values = array![[0.1 + 0.2, 1e-300, 3.0], [1e22, 5.0, 0.0]];
    for name in ["t.csv", "t.tsv", "t.npy"] {
        let path = draft(&folder.path().join(name), values.view(), &names).unwrap().commit().unwrap();
        let table = Table::read(&path, &Reading { header: Some(true), ..Reading::default() }, None)
            .unwrap()
            .into_dense()
            .unwrap();
        assert_eq!(table.values, values);
        assert!(name == "t.npy" || table.names == names, "{:?}", table.names);
    }
    assert!(std::fs::read_to_string(folder.path().join("t.csv")).unwrap().starts_with("id,'@x,y,-2.5\n'=1+1,"));
}

#[test]
fn damaged_files_give_a_consistent_table_or_an_error() {
    let originals = [
        ("t.csv", b"Title\ngene,a,b\n\"x\",1.5,2\ny,,4e1\nz,5,6\n".to_vec()),
        ("t.tsv", b"1,5\t2\n3\t4,25\n".to_vec()),
        ("t.npy", npy("<i2", "True", "(2, 3)", &[1; 12])),
    ];
    let mut random = separate_math::random::seeded(1, 0);
    for (name, original) in originals.iter().cycle().take(4500) {
        let mut bytes = original.clone();
        for _ in 0..random.random_range(1..4) {
            let (at, likely) = (random.random_range(0..bytes.len()), b",;\t\n\r\"# .-19(x");
            match random.random_range(0..4) {
                0 => bytes[at] = random.random(),
                1 => bytes.insert(at, likely[random.random_range(0..likely.len())]),
                2 if bytes.len() > 1 => drop(bytes.remove(at)),
                _ => bytes.truncate(at + 1),
            }
        }
        if let Ok(Table { values, names, .. }) = read(name, &bytes, Reading::default()) {
            assert!(!values.is_empty() && [0, values.nrows()].contains(&names.rows.len()), "{bytes:?}");
            assert!([0, values.ncols()].contains(&names.columns.len()), "{bytes:?}");
        }
    }
}
