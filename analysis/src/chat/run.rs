//! Many requests to one endpoint: retries, waits, the budget, and when to give up.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use crate::chat::{Client, Options, Question, client::RequestFailure, message::Settings};

const TRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// Rate limits count by the minute, so this outlasts them.
const MAX_THROTTLED: Duration = Duration::from_secs(180);
/// After this many questions in a row that met no working endpoint, it counts as dead.
const MAX_OUTAGES: usize = 3;

pub struct Run<'a> {
    client: &'a Client,
    requests: Cell<usize>,
    outages: Cell<usize>,
    /// Those with which the endpoint has answered.
    settings: Cell<Settings>,
    stopped: RefCell<Option<String>>,
}

impl<'a> Run<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self {
            client,
            requests: 0.into(),
            outages: 0.into(),
            settings: Settings::Full.into(),
            stopped: None.into(),
        }
    }

    /// No more is asked. Gives the first reason for that.
    pub fn stop(&self, why: String) -> String {
        self.stopped.borrow_mut().get_or_insert(why).clone()
    }

    pub fn why_stopped(&self) -> Option<String> {
        self.stopped.borrow().clone()
    }

    pub fn requests(&self) -> usize {
        self.requests.get()
    }

    /// The endpoint's words, made safe to store and to show.
    pub fn sanitise(&self, words: &str) -> String {
        self.client.sanitise(words)
    }

    /// `None` if the model declines. Each try gets a new question.
    pub async fn ask<Q: Question>(
        &self,
        question: impl Fn() -> Q,
    ) -> Result<Option<Q::Answer>, String> {
        let (mut settings, mut tries) = (self.settings.get(), 0);
        let mut throttled_for = Duration::ZERO;
        loop {
            self.spend()?;
            tries += 1;
            let (fault, why) = match self.client.ask(&question(), settings).await {
                Ok(answer) => {
                    self.outages.set(0);
                    self.settings.set(self.settings.get().max(settings));
                    return Ok(Some(answer));
                }
                Err(failure) => failure,
            };
            match fault {
                RequestFailure::Denied => {
                    let (flag, key) = (
                        self.client.options.flag,
                        Options::key_variable(self.client.options.flag),
                    );
                    return Err(
                        self.stop(format!("{why}; check --{flag}, --{flag}-model and {key}"))
                    );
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
                "the --{}-budget of {} is spent",
                self.client.options.flag, self.client.options.budget
            ));
        }
        self.why_stopped().map_or(Ok(()), Err)?;
        self.requests.set(self.requests.get() + 1);
        Ok(())
    }
}
