//! A job's passes over the sound.

use separate_audio::Reader;
use separate_audio::labels::Labels;
use separate_base::{Draft, Progress, Result};
use separate_turns::REST;

use super::activity::Meter;
use super::files::Files;
use super::level::Levelling;
use super::{Job, Separated, pass};
use crate::Settings;
use crate::model::Model;
use crate::separator::Recipe;

/// A time is unexplained when its misfit is this many times that of the models on their own examples.
const UNEXPLAINED_MISFIT: f32 = 1.3;
/// The same for a whole recording.
const UNLIKE_MISFIT: f32 = 1.2;

impl Job {
    /// Separates only to find who is active when.
    pub(super) fn listen(&self, input: &mut Reader, recipe: Recipe<'_>, progress: Progress<'_>) -> Result<Labels> {
        let mut separator = recipe.splitter(input.format())?;
        let mut meter = Meter::new(&*separator);
        pass::run(self, input, &mut *separator, "listening", progress, |stems| {
            meter.add(stems);
            Ok(())
        })?;
        Ok(self.find_activity(&meter, recipe))
    }

    /// Makes the files of sound, and fills in what they tell. If the `activity` is not known yet, it is found on the way.
    pub(super) fn write_sound(
        &self,
        input: &mut Reader,
        recipe: Recipe<'_>,
        activity: Option<Labels>,
        separated: &mut Separated,
        progress: Progress<'_>,
    ) -> Result<Vec<Draft>> {
        let (Recipe { models, refiner, turns, settings, .. }, format) = (recipe, input.format());
        let gated = (self.gate && turns.is_none()).then(|| Settings { guide: activity.clone(), ..settings.clone() });
        let mut separator = Recipe { settings: gated.as_ref().unwrap_or(settings), ..recipe }.splitter(format)?;
        let measure = |(lufs, activity)| Levelling::measure(lufs, self, input, &mut *separator, activity, progress);
        let levelling = self.level.zip(activity.as_ref()).map(measure).transpose()?;

        let names = separator.names().to_vec();
        let mut meter = Meter::new(&*separator);
        let metering = activity.is_none() && (self.activity || self.for_report);
        let mut files = Files::start(self, &*separator, input, levelling)?;
        let (mut misfit, mut weight) = (0.0, 0.0);
        pass::run(self, input, &mut *separator, "separating", progress, |stems| {
            for frame in &stems.misfits {
                misfit += f64::from(frame.weight * frame.value);
                weight += f64::from(frame.weight);
            }
            if metering {
                meter.add(stems);
            }
            files.write(stems)
        })?;

        separated.stems = names.iter().filter_map(|name| Some((name.clone(), self.stem_path(name)?))).collect();
        separated.activity = activity.unwrap_or_else(|| self.find_activity(&meter, recipe));
        // With turns only the overlaps are fitted, and they say little of the rest.
        let comparable = !settings.rest && turns.is_none();
        separated.unlike_examples = comparable && misfit > f64::from(UNLIKE_MISFIT * usual_misfit(models)) * weight;
        separated.refined = refiner.is_some();
        files.finish(separated)
    }

    /// Who is active when, by the power of the stems.
    fn find_activity(&self, meter: &Meter, Recipe { models, settings, .. }: Recipe<'_>) -> Labels {
        // A noise is always active, and would leave nobody alone.
        let mut labelled: Vec<_> = models.iter().map(|model| (!model.is_steady()).then_some(model.name())).collect();
        if settings.rest {
            labelled.push(models.iter().all(Model::is_steady).then_some(REST));
        }
        let tolerated = if settings.rest { f32::INFINITY } else { UNEXPLAINED_MISFIT * usual_misfit(models) };
        meter.labels(&labelled, tolerated, self.start)
    }
}

/// The worst misfit of any model on its own examples.
fn usual_misfit(models: &[Model]) -> f32 {
    models.iter().fold(0.0, |worst, model| model.info.misfit.max(worst))
}
