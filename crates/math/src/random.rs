//! The one random generator. It is named, so that a seed means the same in every build.

pub type Random = rand_pcg::Pcg64Mcg;

/// An independent generator for each `stream` of a `seed`, such as a shard or a restart.
pub fn seeded(seed: u64, stream: u64) -> Random {
    rand::SeedableRng::seed_from_u64(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(stream))
}
