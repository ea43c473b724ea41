//! What servers have in common: from a host, a publisher, a dependency or a text to all that share
//! it. The list's script loads one shard of them at a time.

use std::collections::HashMap;

use anyhow::Result;
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use toolsweep_analysis::alerts::addresses_in;
use toolsweep_datasets::ServerRow;
use toolsweep_model::{Alert, sha256_hex, text::count};

use crate::{
    figures::Population,
    site::{alerts::stands, out::Draft, search::script, text::line},
};

/// `search.js` has the same number, and the same hash.
const SHARDS: u32 = 64;
/// Shorter descriptions are the same by chance.
const LEAST_TEXT_BYTES: usize = 40;

#[derive(Clone, Copy)]
pub enum Kind {
    Host,
    Publisher,
    Dependency,
    Text,
    Campaign,
}

/// The list's filter for each kind.
const FILTERS: [&str; 5] = ["host", "publisher", "dependency", "text", "campaign"];

#[derive(Default)]
struct Group {
    /// For a value that is only a digest: what it stands for.
    label: Option<String>,
    /// Places in the sorted list of servers.
    servers: Vec<u32>,
}

#[derive(Default)]
pub struct Pivots([HashMap<String, Group>; FILTERS.len()]);

fn key(value: &str) -> String {
    line(value, 300).to_lowercase()
}

fn digest(description: &str) -> Option<u64> {
    let words = Vec::from_iter(description.split_whitespace())
        .join(" ")
        .to_lowercase();
    (words.len() >= LEAST_TEXT_BYTES)
        .then(|| u64::from_str_radix(&sha256_hex(words)[..16], 16).ok())?
}

pub fn text_value(description: &str) -> Option<String> {
    digest(description).map(|digest| format!("{digest:016x}"))
}

/// An npm package may have both an account and a scope.
pub fn publishers(row: &ServerRow) -> impl Iterator<Item = &str> {
    let scope = row.server.split_once('/').map(|(scope, _)| scope);
    let scope = scope.filter(|scope| scope.starts_with("npm:@") && *scope != row.publisher_key);
    [row.publisher_key.as_str()].into_iter().chain(scope)
}

/// Any version of it counts. `installed` is `name@version`.
pub fn dependency_value(row: &ServerRow, installed: &str) -> String {
    format!(
        "{}:{}",
        row.ecosystem,
        installed
            .rsplit_once('@')
            .map_or(installed, |(name, _)| name)
    )
}

/// The places of the servers that have each key.
fn places<'a>(
    keyed: impl Iterator<Item = (&'a Option<String>, u32)>,
) -> HashMap<&'a str, Vec<u32>> {
    let mut places = HashMap::<_, Vec<_>>::new();
    for (key, place) in keyed.filter_map(|(key, place)| Some((key.as_deref()?, place))) {
        places.entry(key).or_default().push(place);
    }
    places
}

impl Pivots {
    /// Hosts are of any version, since a server that once reached one is worth a look.
    pub fn read(all: &Population, alerts: &[Alert]) -> Result<Self> {
        let (mut pivots, latest) = (Self::default(), || all.servers.iter().zip(0..));
        let place_of: HashMap<_, u32> = latest().map(|(row, place)| (&row.server, place)).collect();
        for (row, place) in latest() {
            for publisher in publishers(row) {
                pivots.add(Kind::Publisher, publisher, &[place]);
            }
            row.target
                .endpoint()
                .inspect(|endpoint| _ = pivots.add(Kind::Host, endpoint.host(), &[place]));
        }
        for alert in alerts.iter().filter(|alert| stands(alert)) {
            let Some(&place) = place_of.get(&alert.server) else {
                continue;
            };
            for address in addresses_in(alert) {
                pivots.add(Kind::Host, &address, &[place]);
            }
            if let Some(campaign) = &alert.campaign_id {
                let label = &mut pivots.add(Kind::Campaign, campaign, &[place]).label;
                label.get_or_insert_with(|| {
                    line(alert.evidence.as_ref().unwrap_or(&alert.reason), 300)
                });
            }
        }
        let every = all.servers.iter().chain(&all.versions);
        let observed =
            places(every.filter_map(|row| Some((&row.observation, *place_of.get(&row.server)?))));
        all.tables.visit_acts(
            |key| observed.contains_key(key),
            |key, act| {
                act.host
                    .inspect(|host| _ = pivots.add(Kind::Host, host, &observed[key.as_str()]));
            },
        )?;
        let trees = places(latest().map(|(row, place)| (&row.dependencies, place)));
        all.tables.visit_dependencies(|hash, installed| {
            for &place in trees.get(hash).into_iter().flatten() {
                for package in installed {
                    pivots.add(
                        Kind::Dependency,
                        &dependency_value(&all.servers[place as usize], package),
                        &[place],
                    );
                }
            }
        })?;
        pivots.add_texts(all)?;
        for group in pivots.0.iter_mut().flat_map(HashMap::values_mut) {
            group.servers.sort_unstable();
            group.servers.dedup();
        }
        Ok(pivots)
    }

    fn add(&mut self, kind: Kind, value: &str, places: &[u32]) -> &mut Group {
        let group = self.0[kind as usize].entry(key(value)).or_default();
        if !group.servers.ends_with(places) {
            group.servers.extend(places);
        }
        group
    }

    /// Only descriptions that are shared: most are not, and nobody types a digest.
    fn add_texts(&mut self, all: &Population) -> Result<()> {
        let offers = places(all.servers.iter().map(|row| &row.offer).zip(0..));
        let mut uses = Vec::new();
        all.tables
            .visit_description_digests(digest, |offer, digest| {
                uses.extend(
                    offers
                        .get(offer)
                        .into_iter()
                        .flatten()
                        .map(|place| (digest, *place)),
                );
            })?;
        uses.sort_unstable();
        uses.dedup();
        for shared in uses
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|users| users.len() > 1)
        {
            let places = Vec::from_iter(shared.iter().map(|(_, place)| *place));
            self.add(Kind::Text, &format!("{:016x}", shared[0].0), &places);
        }
        let texts = &mut self.0[Kind::Text as usize];
        Ok(all.tables.visit_descriptions(|text| {
            if let Some(group) = text_value(text).and_then(|value| texts.get_mut(&value)) {
                // The least, so that the order of the tables makes no difference.
                group.label = group
                    .label
                    .take()
                    .into_iter()
                    .chain([line(text, 200)])
                    .min();
            }
        })?)
    }

    pub fn sharers(&self, kind: Kind, value: &str) -> usize {
        self.0[kind as usize]
            .get(&key(value))
            .map_or(0, |group| group.servers.len())
    }

    /// From the site's top folder.
    pub fn address(kind: Kind, value: &str) -> String {
        format!(
            "servers.html#{}={}",
            FILTERS[kind as usize],
            utf8_percent_encode(&key(value), NON_ALPHANUMERIC)
        )
    }

    /// `shown`, as a link if another server shares the value. `root` leads to the site's top folder.
    pub fn link(&self, root: &str, kind: Kind, value: &str, shown: &str) -> Markup {
        let sharers = self.sharers(kind, value);
        html! {
            @if sharers > 1 {
                a.pivot href={ (root) (Self::address(kind, value)) } { (line(shown, 200)) " " small { (count(sharers, "server")) } }
            } @else {
                (line(shown, 200))
            }
        }
    }

    pub fn write(&self, draft: &Draft) -> Result<()> {
        let mut shards = vec![Vec::new(); SHARDS as usize];
        for (filter, groups) in FILTERS.iter().zip(&self.0) {
            for (value, group) in groups {
                let name = format!("{filter}={value}");
                shards[(fnv(&name) % SHARDS) as usize].push((name, group));
            }
        }
        for (number, mut shard) in shards.into_iter().enumerate() {
            shard.sort_by(|a, b| a.0.cmp(&b.0));
            let entries = Vec::from_iter(shard.iter().map(|(name, Group { label, servers })| {
                // Each as the step from the one before, which is a third as long.
                let steps = servers
                    .iter()
                    .zip([&0].into_iter().chain(servers))
                    .map(|(place, last)| place - last);
                (name, label, Vec::from_iter(steps))
            }));
            draft.write(
                &format!("assets/pivots/{number}.js"),
                script("toolsweepPivots", &entries)?,
            )?;
        }
        Ok(())
    }
}

fn fnv(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}
