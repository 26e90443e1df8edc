//! Choosing an instruction set at run time.

use std::sync::LazyLock;

/// An instruction set. A value only ever comes from [`Isa::available`], which makes it safe to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Isa {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Bf16,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

impl Isa {
    /// What this processor can run, narrowest first.
    pub(super) fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let wider = {
            use std::arch::is_x86_feature_detected as has;
            let avx2 = has!("avx2") && has!("fma");
            let avx512 = avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
            [(Self::Avx2, avx2), (Self::Avx512, avx512), (Self::Bf16, avx512 && has!("avx512bf16"))]
        };
        #[cfg(target_arch = "aarch64")]
        let wider = [(Self::Neon, std::arch::is_aarch64_feature_detected!("neon"))];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let wider = [];
        [(Self::Portable, true)].into_iter().chain(wider).filter(|(_, has)| *has).map(|(isa, _)| isa).collect()
    }

    /// The widest available, or the one that `SEPARATE_SIMD` names.
    pub(super) fn chosen() -> Self {
        static CHOSEN: LazyLock<Isa> = LazyLock::new(|| {
            let (available, wanted) = (Isa::available(), std::env::var("SEPARATE_SIMD").unwrap_or_default());
            let named = available.iter().find(|isa| format!("{isa:?}").eq_ignore_ascii_case(&wanted));
            *named.or(available.last()).unwrap_or(&Isa::Portable)
        });
        *CHOSEN
    }

    /// The columns that the kernel computes at once.
    pub(super) fn panel(self) -> usize {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 | Self::Bf16 => 64,
            _ => 16,
        }
    }
}

/// Runs `work` compiled for the chosen instruction set, so that its plain loops use wide vectors.
///
/// Mark the closure, and what it calls, `#[inline(always)]`. The results are the same on every instruction set.
#[inline]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    match Isa::chosen() {
        Isa::Portable => work(),
        // All code for this architecture is compiled with NEON.
        #[cfg(target_arch = "aarch64")]
        Isa::Neon => work(),
        // SAFETY: the features were detected.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => unsafe { on_avx2(work) },
        // SAFETY: the features were detected.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512 | Isa::Bf16 => unsafe { on_avx512(work) },
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn on_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn on_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(all(test, target_arch = "aarch64"))]
#[test]
fn the_tests_on_arm_cover_neon() {
    assert_eq!(Isa::available(), [Isa::Portable, Isa::Neon]);
}
