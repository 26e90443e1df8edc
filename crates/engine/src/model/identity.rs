//! A model's id, under which its refiners are filed. The same training must give the same id in every release.

use ndarray::Array2;
use separate_base::archive::Contents;
use separate_math::nmf::Divergence;

use super::Training;
use super::recording::Compressed;

/// A hash of the settings, the examples and the atoms. `docs/stored-files.md` describes it.
pub(super) fn identify(training: &Training, atoms: &Array2<f32>, examples: &Compressed) -> String {
    let audio = blake3::Hasher::new().update(&examples.training).update(&examples.held_out).finalize();
    let mut learned = Contents::default();
    learned.add_numbers("atoms", atoms.view());
    learned.digest(&format!("{} {audio}", encode(training)))
}

/// The settings as they are hashed. The words belong to the format, and stay if a field is renamed.
fn encode(training: &Training) -> String {
    let divergence = match training.divergence {
        Divergence::Kl => "Kl",
        Divergence::Squares => "Squares",
        Divergence::ItakuraSaito => "ItakuraSaito",
    };
    format!(
        "Training {{ atoms: {}, sparsity: {}, iterations: {}, window_ms: {}, divergence: {divergence}, seed: {} }}",
        training.atoms,
        number(training.sparsity),
        training.iterations,
        number(training.window_ms),
        training.seed
    )
}

/// The fewest digits that give the number back: `2.0`, `0.25`, and `1e-5` under a ten-thousandth.
fn number(value: f32) -> String {
    if value != 0.0 && value < 1e-4 {
        format!("{value:e}")
    } else if value.fract() == 0.0 {
        format!("{value:.1}")
    } else {
        value.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;

    #[test]
    fn stored_models_have_the_ids_that_their_contents_give() {
        for name in ["man", "woman"] {
            let model = Model::open(format!("../../tests/fixtures/store-1/{name}.safetensors")).unwrap();
            let examples = model.packed().unwrap().unwrap();
            assert_eq!(identify(&model.info.training, &model.atoms, &examples), model.info.id);
        }
    }

    #[test]
    fn numbers_are_spelled_as_in_format_1() {
        let spelled = [0.0, 2.0, 23.2, 100.0, 1e-4, 2.5e-5].map(number);
        assert_eq!(spelled, ["0.0", "2.0", "23.2", "100.0", "0.0001", "2.5e-5"]);
    }
}
