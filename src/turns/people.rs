//! The people that the graph shows, given what is known beforehand.

use super::cluster::Clustering;
use super::cues::{Cues, Said, model_evidence};
use super::graph::Graph;
use super::partition::Partition;
use super::survey::Survey;
use crate::Result;

pub(super) struct People {
    pub partition: Partition,
    /// The frames of the survey that seem to be one more person's.
    pub stranger: Vec<usize>,
}

impl People {
    pub fn find(survey: &Survey, graph: &Graph, said: &Said, cues: Cues<'_>, seed: u64) -> Result<Self> {
        let clustering = Clustering::new(graph, seed);
        let (partition, evidence) = match cues {
            Cues::Unknown { count: None, .. } => return Ok(Self { partition: clustering.counted(), stranger: vec![] }),
            Cues::Unknown { count: Some(count), .. } => (clustering.with_count(count), None),
            Cues::Known { voices, estimator } => {
                let mut evidence = said.evidence(survey, graph, voices.len());
                if let Some(estimator) = estimator {
                    evidence += &model_evidence(survey, graph, voices.len(), estimator)?;
                }
                (clustering.guided(&evidence), Some(evidence))
            }
        };

        let mut stranger = Vec::new();
        if let Some(more) = clustering.with_one_more(&partition, evidence.as_ref()) {
            for (block, speaker) in more.speakers().into_iter().enumerate() {
                if speaker == partition.count() {
                    stranger.extend(graph.frames_of(block));
                }
            }
        }
        Ok(Self { partition, stranger })
    }
}
