//! What is asked, in which order, and what the answers add up to.

use std::{collections::HashMap, time::Duration};

use tokio::time::Instant;
use toolsweep_model::{Offer, Raw, Reading, normal_json, sha256_hex};

use crate::{
    Era, Limits,
    fault::Fault,
    follow_up::{FollowUp, OpenSession},
    handshake, json,
    pages::{self, Bounds, ListKind, Listed},
    protocol,
    session::{Session, Transport},
};

/// How long an empty list may take to fill, and how long a run of announced changes may go on.
const LATE_TOOLS_WAIT: Duration = Duration::from_secs(2);
/// The silence that ends a run of announced changes.
const QUIET: Duration = Duration::from_millis(200);
const MAX_RELISTINGS: usize = 5;
const RELIST_WAIT: Duration = Duration::from_secs(5);

/// For a declared list of prompts or resources. What a slower server lists stays unverified.
const EXTRA_WAIT: Duration = Duration::from_secs(15);
/// For a list that was not declared, or that follows one which hung.
const SHORT_WAIT: Duration = Duration::from_millis(500);

const MAX_EXTRA_BYTES: usize = 8 << 20;

/// An `Err` means that the conversation never began, so another era or transport may still work.
pub(crate) async fn converse<T: Transport>(
    transport: &mut T,
    era: Era,
    limits: &Limits,
    deadline: Instant,
    follow_up: Option<&mut (dyn FollowUp + '_)>,
) -> Result<Reading, Fault> {
    transport.allow(limits.max_bytes);
    let mut session = Session::new(transport, deadline);
    let handshake = handshake::open(&mut session, era).await?;
    let offer = Offer {
        handshake: Some(handshake),
        ..Offer::default()
    };
    let mut conversation = Conversation {
        session,
        limits,
        offer,
        notes: Vec::new(),
        truncated: false,
    };
    let reading = conversation.run().await;
    if let Some((follow_up, offer)) = follow_up
        .zip(reading.offer.as_ref())
        .filter(|_| reading.has_tool_list())
    {
        follow_up
            .run(
                &mut OpenSession {
                    session: conversation.session,
                    limits: *limits,
                },
                offer,
            )
            .await;
    }
    Ok(reading)
}

struct Conversation<'a, T> {
    session: Session<'a, T>,
    limits: &'a Limits,
    offer: Offer,
    /// What was not read in full, in plain words.
    notes: Vec<String>,
    truncated: bool,
}

impl<T: Transport> Conversation<'_, T> {
    async fn run(&mut self) -> Reading {
        let started = Instant::now();
        let Listed { items, cut } = self.list_tools(self.session.deadline()).await;
        let relist_wait = RELIST_WAIT + 2 * started.elapsed();
        self.offer.tools = items;
        match cut {
            None => self.relist(relist_wait).await,
            Some(fault) if !self.offer.tools.is_empty() => self.truncate("the tool list", &fault),
            // A server of prompts or resources alone.
            Some(fault)
                if fault.has_code(protocol::METHOD_NOT_FOUND)
                    && !self.declares(ListKind::TOOLS) => {}
            Some(fault) => {
                // A client gives the model the instructions even so.
                self.offer.unread.insert(
                    ListKind::TOOLS.key.to_owned(),
                    "the request failed".to_owned(),
                );
                return Reading {
                    offer: Some(std::mem::take(&mut self.offer)),
                    ..fault.reading(ListKind::TOOLS.method)
                };
            }
        }
        self.session.tools_changed = false;
        self.list_extras().await;
        if self.session.tools_changed && !self.truncated && self.offer.relisted_tools.is_none() {
            self.relist(relist_wait).await;
        }
        let reading = Reading::of(std::mem::take(&mut self.offer));
        let notes: Vec<_> = reading
            .reason
            .iter()
            .cloned()
            .chain(self.notes.drain(..))
            .collect();
        Reading {
            reason: (!notes.is_empty()).then(|| notes.join("; ")),
            truncated: self.truncated || reading.truncated,
            ..reading
        }
    }

    async fn list_tools(&mut self, until: Instant) -> Listed {
        pages::list(
            &mut self.session,
            ListKind::TOOLS,
            Bounds::of_tools(self.limits, until),
        )
        .await
    }

    /// Lists until two answers agree. Tools that merely arrive late join the list; any other
    /// difference is kept.
    async fn relist(&mut self, wait: Duration) {
        for _ in 0..MAX_RELISTINGS {
            let expects_more = self.session.tools_changed || self.offer.tools.is_empty();
            if expects_more {
                self.await_late_tools().await;
            }
            let Listed { items, cut } = self.list_tools(self.session.within(wait)).await;
            let Difference { lost, gained } = Difference::between(&self.offer.tools, &items);
            let only_grew = gained && !lost && (expects_more || self.session.tools_changed);
            match &cut {
                Some(fault) if gained => self.truncate("the second tool list", fault),
                Some(fault) => {
                    return self
                        .notes
                        .push(format!("the second tool list failed: {fault}"));
                }
                None => {}
            }
            if only_grew {
                self.offer.tools = items;
            } else if gained || lost {
                self.offer.relisted_tools = Some(items);
                return;
            }
            if cut.is_some() || !(only_grew || self.session.tools_changed) {
                return;
            }
        }
        if self.session.tools_changed {
            self.notes
                .push("the server kept announcing changes to its tools".to_owned());
        }
    }

    async fn await_late_tools(&mut self) {
        let until = self.session.within(LATE_TOOLS_WAIT);
        let mut announced = self.session.tools_changed || self.session.await_change(until).await;
        while announced && Instant::now() < until {
            announced = self
                .session
                .await_change(until.min(self.session.within(QUIET)))
                .await;
        }
        self.session.tools_changed = false;
    }

    /// Prompts, resources and templates. They come last, so that no failure here can cost the
    /// tools.
    async fn list_extras(&mut self) {
        let mut has_hung = false;
        let mut lists = [Vec::new(), Vec::new(), Vec::new()];
        let kinds = [ListKind::PROMPTS, ListKind::RESOURCES, ListKind::TEMPLATES];
        let mut wanted: Vec<_> = kinds
            .map(|kind| (kind, self.declares(kind)))
            .into_iter()
            .zip(&mut lists)
            .collect();
        // An undeclared method may end the server, so the declared ones go first.
        wanted.sort_by_key(|((_, is_declared), _)| !is_declared);
        for ((kind, is_declared), list) in wanted {
            if !is_declared && (has_hung || !T::IS_LOCAL) {
                break;
            }
            let bounds = Bounds {
                until: self.session.within(if is_declared && !has_hung {
                    EXTRA_WAIT
                } else {
                    SHORT_WAIT
                }),
                bytes: self.limits.max_bytes.min(MAX_EXTRA_BYTES),
                pages: self.limits.max_pages,
                items: self.limits.max_tools,
            };
            let Listed { items, cut } = pages::list(&mut self.session, kind, bounds).await;
            has_hung |= matches!(cut, Some(Fault::Silent));
            let why = match cut {
                Some(fault) if !items.is_empty() => {
                    Some(format!("cut after {} items: {fault}", items.len()))
                }
                Some(fault) if is_declared && !fault.has_code(protocol::METHOD_NOT_FOUND) => {
                    Some(fault.to_string())
                }
                _ => None,
            };
            self.offer
                .unread
                .extend(why.map(|why| (kind.key.to_owned(), why)));
            *list = items;
        }
        [
            self.offer.prompts,
            self.offer.resources,
            self.offer.resource_templates,
        ] = lists;
    }

    fn declares(&self, kind: ListKind) -> bool {
        let declared = || {
            let [capabilities] =
                json::fields(self.offer.handshake.as_ref()?.as_str(), ["capabilities"])?;
            let [capability] = json::fields(capabilities?.get(), [kind.capability])?;
            capability
        };
        declared().is_some_and(|capability| !matches!(capability.get(), "null" | "false"))
    }

    fn truncate(&mut self, what: &str, fault: &Fault) {
        self.truncated = true;
        self.notes.push(format!("{what} is incomplete: {fault}"));
    }
}

/// How two lists differ, apart from their order and what `normal_form` leaves out.
struct Difference {
    lost: bool,
    gained: bool,
}

impl Difference {
    fn between(before: &[Raw], after: &[Raw]) -> Self {
        let mut by_bytes = HashMap::<&str, (&Raw, isize)>::new();
        for (tools, step) in [(before, -1), (after, 1)] {
            for tool in tools {
                by_bytes.entry(tool.as_str()).or_insert((tool, 0)).1 += step;
            }
        }
        // Only tools whose bytes differ are worth parsing.
        let mut by_meaning = HashMap::<String, isize>::new();
        for (tool, surplus) in by_bytes.into_values().filter(|(_, surplus)| *surplus != 0) {
            *by_meaning
                .entry(sha256_hex(normal_json(tool.value())))
                .or_default() += surplus;
        }
        Self {
            lost: by_meaning.values().any(|surplus| *surplus < 0),
            gained: by_meaning.values().any(|surplus| *surplus > 0),
        }
    }
}
