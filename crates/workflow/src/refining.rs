//! Choosing whether to use a refiner, and training it if need be.

use separate_base::{Existing, Progress, Result};
use separate_engine::{Model, Refiner, Refining, Store};

use crate::notice::{Advice, Notice, Notify, WhyFast};
use crate::request::Quality;

/// The rule for which refiner serves a set of models.
#[derive(Clone, Debug, Default)]
pub struct RefinerChoice {
    /// `None` means a stored refiner, unless it did worse than the dictionaries.
    pub quality: Option<Quality>,
    /// How one is trained if that is needed. If it says `causal` or has a delay, no other kind serves.
    pub refining: Refining,
    /// Trains one even if `quality` does not ask for it.
    pub(super) by_default: bool,
    /// Why the default is to do without, if it is.
    pub(super) needless: Option<WhyFast>,
    /// Leaves what is trained out of the store.
    pub(super) transient: bool,
    /// Trains none, whatever `quality` asks for.
    pub(super) stored_only: bool,
}

impl RefinerChoice {
    /// The refiner to use, from the store or trained now. A notice says what was chosen.
    pub fn choose(
        &self,
        models: &[Model],
        store: &Store,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<Option<Refiner>> {
        let refining = self.refining.applied_to(models);
        let chosen = if self.quality == Some(Quality::Fast) || models.len() < 2 {
            Err(WhyFast::Asked)
        } else if let (Some(why), None) = (self.needless, self.quality) {
            Err(why)
        } else {
            match self.obtain(models, store, progress, notify)? {
                Some(refiner) if refiner.info.helps() || self.quality == Some(Quality::Best) => Ok(refiner),
                Some(_) => Err(WhyFast::RefinerWorse),
                None if refining.delay_ms.is_some() => Err(WhyFast::NoRefinerForDelay),
                None if refining.causal => Err(WhyFast::NoCausalRefiner),
                None => Err(WhyFast::NoRefiner),
            }
        };
        notify(match &chosen {
            Ok(refiner) => Notice::UsingRefiner { causal: refiner.info.causal },
            Err(why) => Notice::UsingDictionaries(*why),
        });
        Ok(chosen.ok())
    }

    fn obtain(
        &self,
        models: &[Model],
        store: &Store,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<Option<Refiner>> {
        let mut stored = store.refiner(models, &self.refining)?;
        if stored.is_none() && !self.by_default && self.refining.delay_ms.is_none() {
            // A causal refiner serves a file too, only less well.
            stored = store.refiner(models, &Refining { causal: true, ..Refining::default() })?;
        }
        if stored.is_some() || self.stored_only || !(self.by_default || self.quality == Some(Quality::Best)) {
            return Ok(stored);
        }
        notify(Notice::TrainingRefiner { kept: !self.transient });
        let refiner = if self.transient {
            Refiner::train(models, &self.refining, progress)?
        } else {
            store.refine(models, &self.refining, Existing::Keep, progress)?
        };
        notify(Notice::forecast(&refiner.info, models));
        for advice in Advice::on(&refiner.info, models) {
            notify(Notice::Advice(advice));
        }
        Ok(Some(refiner))
    }
}
