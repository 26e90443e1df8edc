//! The right operand of a product, laid out in the order in which the kernel reads it.

use ndarray::{ArrayView2, s};

use crate::isa::Isa;

/// The deepest product that runs in `bf16`; the left operand is rounded on the stack.
pub(super) const BF16_DEPTH: usize = 4096;

/// How exact a product's operands must be. Sums are always `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// `f32`.
    Full,
    /// Rounded to eight significant bits, on processors where that is faster.
    Fast,
}

/// Sixteen words on a cache line of their own.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f32; 16]);

/// A matrix cut into panels of columns, each stored row after row.
#[derive(Clone)]
pub struct Packed {
    pub(super) isa: Isa,
    pub(super) depth: usize,
    pub(super) columns: usize,
    lines: Vec<Line>,
}

impl Default for Packed {
    fn default() -> Self {
        Self { isa: Isa::Portable, depth: 0, columns: 0, lines: Vec::new() }
    }
}

impl Packed {
    pub fn new(matrix: ArrayView2<'_, f32>, precision: Precision) -> Self {
        let mut packed = Self::default();
        packed.set(matrix, precision);
        packed
    }

    /// Packs another matrix in the same memory.
    pub fn set(&mut self, matrix: ArrayView2<'_, f32>, precision: Precision) {
        self.set_for(Isa::chosen(), matrix, precision);
    }

    pub(super) fn set_for(&mut self, isa: Isa, matrix: ArrayView2<'_, f32>, precision: Precision) {
        (self.depth, self.columns) = matrix.dim();
        let rounded = precision == Precision::Fast && self.depth <= BF16_DEPTH;
        self.isa = match (isa, rounded) {
            #[cfg(target_arch = "x86_64")]
            (Isa::Bf16, false) => Isa::Avx512,
            _ => isa,
        };
        let (isa, words) = (self.isa, self.words());
        self.lines.resize(words * self.columns.div_ceil(16), Line([0.0; 16]));
        let out = bytemuck::cast_slice_mut::<_, f32>(&mut self.lines);
        #[cfg(target_arch = "x86_64")]
        if isa == Isa::Bf16 && matrix.strides()[1] == 1 {
            // SAFETY: the features were detected.
            return unsafe { pair_rows(matrix, out) };
        }
        let panels = out.chunks_mut(words.max(1) * isa.panel());
        for (panel, start) in panels.zip((0..).step_by(isa.panel())) {
            let part = matrix.slice(s![.., start..(start + isa.panel()).min(self.columns)]);
            match isa {
                // SAFETY: the features were detected.
                #[cfg(target_arch = "x86_64")]
                Isa::Bf16 => unsafe { pair_columns(part, panel) },
                _ => pack(part, panel),
            }
        }
    }

    /// The depth in the kernel's words.
    pub(super) fn words(&self) -> usize {
        match self.isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Bf16 => self.depth.div_ceil(2),
            _ => self.depth,
        }
    }

    /// The panel that starts at this column.
    pub(super) fn panel(&self, column: usize) -> *const f32 {
        self.lines[column / 16 * self.words()..].as_ptr().cast()
    }
}

fn pack(part: ArrayView2<'_, f32>, panel: &mut [f32]) {
    for (row, out) in part.rows().into_iter().zip(panel.chunks_mut(part.ncols().next_multiple_of(16))) {
        let (out, padding) = out.split_at_mut(row.len());
        match row.as_slice() {
            Some(row) => out.copy_from_slice(row),
            None => out.iter_mut().enumerate().for_each(|(column, out)| *out = row[column]),
        }
        padding.fill(0.0);
    }
}

/// Packs all panels of a matrix whose rows have no gaps. Reading it in order is much faster than panel by panel.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
fn pair_rows(matrix: ArrayView2<'_, f32>, out: &mut [f32]) {
    let (panel, words) = (Isa::Bf16.panel(), matrix.nrows().div_ceil(2));
    let mut rows = matrix.rows().into_iter().filter_map(|row| row.to_slice());
    for word in 0..words {
        let (first, second) = (rows.next().unwrap_or_default(), rows.next().unwrap_or_default());
        for (first, start) in first.chunks(panel).zip((0..).step_by(panel)) {
            let width = first.len().next_multiple_of(16);
            let (second, out) =
                (second.get(start..).unwrap_or_default(), &mut out[start * words + word * width..][..width]);
            // SAFETY: `out` is as long as `first`, rounded up to 16.
            unsafe { super::bf16::pair_across(first, second, out.as_mut_ptr()) };
        }
    }
}

/// Packs one panel of a matrix of any layout.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
fn pair_columns(part: ArrayView2<'_, f32>, panel: &mut [f32]) {
    let width = part.ncols().next_multiple_of(16);
    // Columns are turned into rows in squares that fit the registers.
    for (first, columns) in (0..).step_by(16).zip(part.t().axis_chunks_iter(ndarray::Axis(0), 16)) {
        let columns = columns.as_standard_layout();
        let mut slices = columns.rows().into_iter().filter_map(|column| column.to_slice());
        let slices: [&[f32]; 16] = std::array::from_fn(|_| slices.next().unwrap_or_default());
        for (start, rows) in (0..).step_by(32).zip(panel.chunks_mut(16 * width)) {
            for (out, words) in rows.chunks_exact_mut(width).zip(&super::bf16::pair_down(&slices, start)) {
                out[first..first + 16].copy_from_slice(words);
            }
        }
    }
}
