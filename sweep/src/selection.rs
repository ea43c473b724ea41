//! Which of the named and the listed targets a sweep takes.

use std::collections::HashMap;

use jiff::Timestamp;
use toolsweep_crawler::targets_of;
use toolsweep_model::{Capture, Crawl, Reading, Status, TargetId, sha256_hex};

use crate::Wanted;

#[derive(Default)]
pub struct Selection {
    pub limit: Option<usize>,
    pub seed: u64,
    /// With none, all.
    pub ecosystems: Vec<String>,
}

impl Selection {
    /// The user's targets, then the listed ones, then a row for each that cannot be run, up to the
    /// limit.
    pub(crate) fn gather(
        &self,
        mut wanted: Vec<Wanted>,
        crawls: &[Crawl],
        now: Timestamp,
    ) -> (Vec<Wanted>, Vec<Capture>) {
        wanted.retain(|wanted| self.takes(&TargetId::from(&wanted.target)));
        let given: HashMap<_, _> = (wanted.iter().enumerate())
            .map(|(index, wanted)| (TargetId::from(&wanted.target), index))
            .collect();
        let mut unsupported = Vec::new();
        for listed in targets_of(crawls)
            .into_iter()
            .filter(|listed| self.takes(&listed.target))
        {
            let not_a_target = || "toolsweep cannot capture this kind of target".to_owned();
            let target = listed.unsupported.map_or_else(
                || listed.target.target().cloned().ok_or_else(not_a_target),
                Err,
            );
            match (target, given.get(&listed.target)) {
                (_, Some(&index)) => wanted[index].hints = listed.hints,
                (Ok(target), None) => wanted.push(Wanted {
                    hints: listed.hints,
                    listed: true,
                    ..Wanted::given(target, Default::default())
                }),
                (Err(why), None) => unsupported.push(Capture::new(
                    listed.target,
                    now,
                    Reading::failed(Status::Unsupported, why),
                )),
            }
        }
        if let Some(limit) = self.limit {
            wanted.sort_by_cached_key(|wanted| {
                (wanted.listed, self.lot(&TargetId::from(&wanted.target)))
            });
            unsupported.sort_by_cached_key(|capture| self.lot(&capture.target));
            wanted.truncate(limit);
            unsupported.truncate(limit - wanted.len());
        }
        (wanted, unsupported)
    }

    fn takes(&self, target: &TargetId) -> bool {
        self.ecosystems.is_empty()
            || self
                .ecosystems
                .iter()
                .any(|name| name == target.ecosystem())
    }

    /// A server's lot depends on nothing but its name, so a sample stays as it is while a registry
    /// grows, but for the new servers that draw a low one.
    fn lot(&self, target: &TargetId) -> String {
        sha256_hex(format!("{} {}", self.seed, target.server()))
    }
}
