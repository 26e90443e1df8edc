//! A value for some stretches of a recording.

use separate_base::Span;
use serde::{Deserialize, Serialize};

/// Stretches in order, none overlapping another, to the millisecond. Each is stored as `[start, end, value]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stretches<T>(Vec<(f64, f64, T)>);

impl<T> Default for Stretches<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Stretches<T> {
    pub fn iter(&self) -> impl Iterator<Item = (Span, T)> + '_ {
        self.0.iter().map(|&(start, end, value)| (Span { start, end }, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether they are in order and apart, as those of a file that was changed by hand may not be.
    pub fn are_ordered(&self) -> bool {
        self.0.iter().all(|(start, end, _)| Span::new(*start, *end).is_ok())
            && self.0.array_windows().all(|[one, next]| one.1 <= next.0)
    }

    /// The time in which `wanted` holds of the value.
    pub fn spans(&self, wanted: impl Fn(T) -> bool) -> Vec<Span> {
        Span::merge(self.iter().filter(|(_, value)| wanted(*value)).map(|(span, _)| span).collect())
    }

    /// The parts that lie within `span`.
    pub fn within(&self, span: Span) -> impl Iterator<Item = (Span, T)> + '_ {
        let first = self.0.partition_point(|stretch| stretch.1 <= span.start);
        let inside = self.0[first..].iter().take_while(move |stretch| stretch.0 < span.end);
        inside.map(move |&(start, end, value)| (Span { start: start.max(span.start), end: end.min(span.end) }, value))
    }

    /// Gives `span` a value, or with `None` leaves it without one.
    pub fn set(&mut self, span: Span, value: Option<T>) {
        let (start, end) = (rounded(span.start), rounded(span.end));
        if start >= end {
            return;
        }
        // Neighbours that only touch are taken too, so that equal values join.
        let first = self.0.partition_point(|stretch| stretch.1 < start);
        let after = self.0.partition_point(|stretch| stretch.0 <= end);
        let touched = &self.0[first..after];
        let mut pieces = Vec::new();
        pieces.extend(touched.first().filter(|old| old.0 < start).map(|old| (old.0, start, old.2)));
        pieces.extend(value.map(|value| (start, end, value)));
        pieces.extend(touched.last().filter(|old| old.1 > end).map(|old| (end, old.1, old.2)));
        pieces.dedup_by(|next, kept| {
            let continues = kept.1 == next.0 && kept.2 == next.2;
            if continues {
                kept.1 = next.1;
            }
            continues
        });
        self.0.splice(first..after, pieces);
    }

    pub fn map(&self, change: impl Fn(T) -> T) -> Self {
        self.iter().map(|(span, value)| (span, change(value))).collect()
    }
}

/// A later stretch replaces what it covers of an earlier one.
impl<T: Copy + PartialEq> FromIterator<(Span, T)> for Stretches<T> {
    fn from_iter<I: IntoIterator<Item = (Span, T)>>(given: I) -> Self {
        let mut stretches = Self::default();
        for (span, value) in given {
            stretches.set(span, Some(value));
        }
        stretches
    }
}

fn rounded(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn they_agree_with_a_value_for_each_second(
            changes in prop::collection::vec((0..30_usize, 1..10_usize, prop::option::of(0..3_u8)), 0..20),
        ) {
            let (mut stretches, mut seconds) = (Stretches::default(), [None; 40]);
            for (start, length, value) in changes {
                stretches.set(Span { start: start as f64, end: (start + length) as f64 }, value);
                seconds[start..start + length].fill(value);
            }
            prop_assert!(stretches.are_ordered());
            prop_assert_eq!(stretches.iter().count(), seconds.chunk_by(|a, b| a == b).filter_map(|run| run[0]).count());
            for (second, value) in seconds.into_iter().enumerate() {
                let found: Vec<u8> =
                    stretches.within(Span { start: second as f64, end: second as f64 + 1.0 }).map(|part| part.1).collect();
                prop_assert_eq!(found, Vec::from_iter(value));
            }
        }
    }
}
