//! Gets a verdict for each unit that lacks one, within a budget.

use std::{cell::RefCell, collections::HashSet};

use futures_util::{StreamExt, stream};
use serde::Serialize;
use toolsweep_model::Offer;

use crate::{
    chat::{Client, Options, Run, SetupError},
    judge::{
        Error, Ratings,
        prompt::{self, RatingQuestion},
        rating::Rating,
        unit::{Unit, units},
    },
};

/// After this many failed units and no verdict at all, the model counts as unable to give one.
const MAX_FRUITLESS: usize = 50;

pub struct Judge(Client);

/// Numbers of distinct units, but for `requests`.
#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub reused: usize,
    pub judged: usize,
    /// The endpoint or the budget failed them.
    pub failed: usize,
    pub too_long: usize,
    /// The model would not read them, now or in an earlier run.
    pub declined: usize,
    pub requests: usize,
    /// Why the run stopped asking, or else why the last unit failed.
    pub reason: Option<String>,
}

impl Judge {
    pub fn new(options: Options) -> Result<Self, SetupError> {
        Client::new(options).map(Self)
    }

    pub fn model(&self) -> &str {
        &self.0.options.model
    }

    /// Each verdict is stored as it comes, so dropping this future loses none.
    pub async fn read(
        &self,
        offers: impl Iterator<Item = impl std::borrow::Borrow<Offer>>,
        ratings: &mut Ratings,
    ) -> Result<Tally, Error> {
        let run = Run::new(&self.0);
        let ratings = RefCell::new(ratings);
        let (mut seen, mut tally) = (HashSet::new(), Tally::default());
        let units = offers
            .flat_map(|offer| units(offer.borrow()))
            .filter(|unit| seen.insert(unit.hash.clone()));
        let outcomes = stream::iter(units).map(|unit| async {
            // Yield, so that Ctrl-C is handled during a long run of units that are already rated.
            tokio::task::coop::consume_budget().await;
            let is_known = ratings.borrow().has(self.model(), &unit.hash);
            if is_known {
                Outcome::Reused
            } else if ratings.borrow().was_declined(self.model(), &unit.hash) {
                Outcome::Declined(None)
            } else {
                judge(&run, unit).await
            }
        });
        let mut outcomes =
            std::pin::pin!(outcomes.buffer_unordered(self.0.options.concurrency.max(1)));
        while let Some(outcome) = outcomes.next().await {
            match outcome {
                Outcome::Reused => tally.reused += 1,
                Outcome::TooLong => tally.too_long += 1,
                Outcome::Declined(new) => {
                    if let Some(hash) = new {
                        ratings.borrow_mut().add_declined(self.model(), hash)?;
                    }
                    tally.declined += 1;
                }
                Outcome::Judged(hash, verdict) => {
                    ratings.borrow_mut().add(self.model(), hash, verdict)?;
                    tally.judged += 1;
                }
                Outcome::Failed(why) => {
                    tally.failed += 1;
                    if tally.judged == 0 && tally.failed >= MAX_FRUITLESS {
                        run.stop(format!("gave up, as no reply was a verdict: {why}"));
                    }
                    tally.reason = Some(why);
                }
            }
        }
        let reason = run.why_stopped().or(tally.reason);
        Ok(Tally {
            requests: run.requests(),
            reason,
            ..tally
        })
    }
}

enum Outcome {
    Reused,
    TooLong,
    /// With the unit's hash, if that is news.
    Declined(Option<String>),
    Judged(String, Rating),
    Failed(String),
}

async fn judge(run: &Run<'_>, unit: Unit) -> Outcome {
    let Some(pieces) = prompt::pieces(&unit.content) else {
        return Outcome::TooLong;
    };
    let mut ratings = Vec::<Rating>::new();
    for piece in &pieces {
        match run.ask(|| RatingQuestion::new(piece)).await {
            Ok(Some(verdict)) => ratings.push(Rating {
                reason: run.sanitise(&verdict.reason),
                ..verdict
            }),
            // One flagged piece flags the unit, so the other pieces need not be read.
            Ok(None) | Err(_)
                if ratings
                    .iter()
                    .any(|verdict| !verdict.manipulation.is_empty()) =>
            {
                break;
            }
            Ok(None) => return Outcome::Declined(Some(unit.hash)),
            Err(why) => return Outcome::Failed(why),
        }
    }
    Rating::of_pieces(&ratings).map_or(Outcome::TooLong, |verdict| {
        Outcome::Judged(unit.hash, verdict)
    })
}
