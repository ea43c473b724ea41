//! Gets a verdict for each unit that lacks one, within a budget.

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
    time::Duration,
};

use futures_util::{StreamExt, stream};
use serde::Serialize;
use toolsweep_model::Offer;

use crate::judge::{
    Error, Options, Ratings,
    client::{Client, RequestFailure},
    prompt::{self, Settings},
    rating::Rating,
    unit::{Unit, units},
};

const TRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// Rate limits count by the minute, so this outlasts them.
const MAX_THROTTLED: Duration = Duration::from_secs(180);
/// After this many units in a row that met no working endpoint, it counts as dead.
const MAX_OUTAGES: usize = 3;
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
    pub fn new(options: Options) -> Result<Self, Error> {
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
                run.judge(unit).await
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
        let reason = run.stopped.take().or(tally.reason);
        Ok(Tally {
            requests: run.requests.get(),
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

struct Run<'a> {
    client: &'a Client,
    requests: Cell<usize>,
    outages: Cell<usize>,
    /// Those with which the endpoint has answered.
    settings: Cell<Settings>,
    stopped: RefCell<Option<String>>,
}

impl<'a> Run<'a> {
    fn new(client: &'a Client) -> Self {
        Self {
            client,
            requests: 0.into(),
            outages: 0.into(),
            settings: Settings::Full.into(),
            stopped: None.into(),
        }
    }

    fn stop(&self, why: String) -> String {
        self.stopped.borrow_mut().get_or_insert(why).clone()
    }

    async fn judge(&self, unit: Unit) -> Outcome {
        let Some(pieces) = prompt::pieces(&unit.content) else {
            return Outcome::TooLong;
        };
        let mut ratings = Vec::<Rating>::new();
        for piece in &pieces {
            match self.ask(piece).await {
                Ok(Some(verdict)) => ratings.push(verdict),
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

    /// `None` if the model declines.
    async fn ask(&self, piece: &str) -> Result<Option<Rating>, String> {
        let (mut settings, mut tries) = (self.settings.get(), 0);
        let mut throttled_for = Duration::ZERO;
        loop {
            self.spend()?;
            tries += 1;
            let (fault, why) = match self.client.ask(piece, settings).await {
                Ok(verdict) => {
                    self.outages.set(0);
                    self.settings.set(self.settings.get().max(settings));
                    return Ok(Some(verdict));
                }
                Err(failure) => failure,
            };
            match fault {
                RequestFailure::Denied => {
                    return Err(self.stop(format!(
                        "{why}; check --judge, --judge-model and TOOLSWEEP_JUDGE_KEY"
                    )));
                }
                RequestFailure::Declined => return Ok(None),
                RequestFailure::Unavailable(Some(wait)) | RequestFailure::Throttled(Some(wait))
                    if wait > LONGEST_WAIT =>
                {
                    return Err(
                        self.stop(format!("{why}; it asks for a wait of {} s", wait.as_secs()))
                    );
                }
                RequestFailure::Throttled(_) if throttled_for >= MAX_THROTTLED => {
                    return Err(self.stop(format!(
                        "{why}; it did not let up in {} s",
                        throttled_for.as_secs()
                    )));
                }
                RequestFailure::Throttled(asked) => {
                    // Each wait is as long as all before it. Being turned away costs no try.
                    let wait = throttled_for
                        .clamp(FIRST_WAIT, LONGEST_WAIT / 4)
                        .max(asked.unwrap_or_default());
                    (throttled_for, tries) = (throttled_for + wait, tries - 1);
                    tokio::time::sleep(wait).await;
                }
                RequestFailure::Unavailable(wait) if tries < TRIES => {
                    tokio::time::sleep(wait.unwrap_or_default().max(FIRST_WAIT * tries * tries))
                        .await;
                }
                RequestFailure::Unavailable(_) => {
                    self.outages.set(self.outages.get() + 1);
                    if self.outages.get() >= MAX_OUTAGES {
                        self.stop(format!("gave up on the endpoint: {why}"));
                    }
                    return Err(why);
                }
                RequestFailure::Refused
                    if settings == Settings::Full && why.contains("max_completion_tokens") =>
                {
                    settings = Settings::Reasoning;
                }
                RequestFailure::Refused if settings != Settings::Plain => {
                    settings = Settings::Plain
                }
                RequestFailure::BadReply if tries < TRIES => {}
                RequestFailure::Refused | RequestFailure::BadReply => return Err(why),
            }
        }
    }

    fn spend(&self) -> Result<(), String> {
        if self.requests.get() >= self.client.options.budget {
            self.stop(format!(
                "the --judge-budget of {} is spent",
                self.client.options.budget
            ));
        }
        self.stopped.borrow().clone().map_or(Ok(()), Err)?;
        self.requests.set(self.requests.get() + 1);
        Ok(())
    }
}
