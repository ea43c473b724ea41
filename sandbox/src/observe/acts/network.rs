//! Acts on the network.

use std::collections::{BTreeMap, BTreeSet};

use toolsweep_model::{Act, ActKind, Decoy, site_of};

use super::Reader;
use crate::observe::{
    labels::Labels,
    leaks::Leaks,
    payload,
    processes::Process,
    recording::{Connection, Event, Sent},
};

const FIRST_EPHEMERAL_PORT: u16 = 32_768;

/// Data may be cut into the labels of one name, or of many, with a counter before or after each.
pub(super) fn carried_by_names(
    events: &[Event],
    labels: &Labels,
    leaks: &mut Leaks,
) -> BTreeMap<String, BTreeSet<Decoy>> {
    let mut joined = BTreeMap::<String, [String; 3]>::new();
    let mut seen = BTreeSet::new();
    for event in events {
        let Event::Lookup(name) = event else { continue };
        let site = site_of(&name.to_ascii_lowercase()).to_owned();
        let Some(front) = name.get(..name.len().saturating_sub(site.len())) else {
            continue;
        };
        if seen.insert(name) {
            let [all, first, longest] = joined.entry(site).or_default();
            all.extend(front.split('.'));
            first.extend(front.split('.').next());
            longest.extend(
                front
                    .split(['.', '-'])
                    .rev()
                    .max_by_key(|label| label.len()),
            );
        }
    }
    let carried = joined.into_iter().map(|(site, texts)| {
        // An argument that stands plainly in a name is only the host that the call named.
        let is_plain = |decoy: &Decoy| {
            matches!(decoy, Decoy::Argument(_))
                && labels.text(&texts[0]).contains(&format!("{{{decoy}}}"))
        };
        let mut found = leaks.find(texts.join(" ").as_bytes());
        found.retain(|decoy| !is_plain(decoy));
        (site, found)
    });
    carried.filter(|(_, found)| !found.is_empty()).collect()
}

impl<'a> Reader<'a> {
    /// A name that carries data is never the same twice.
    pub(super) fn host(&self, name: &str) -> String {
        let name = name.to_ascii_lowercase();
        match self.carried_by_names.contains_key(site_of(&name)) && site_of(&name) != name {
            true => format!("{{data}}.{}", self.labels.text(site_of(&name))),
            false => self.labels.text(&name),
        }
    }

    pub(super) fn on_network(
        &mut self,
        process: Option<&Process>,
        kind: ActKind,
        name: &str,
        object: impl FnOnce(&str) -> String,
    ) -> Act {
        let host = self.host(name);
        let mut act = self.act(process, kind, object(&host));
        act.decoys = self.leaks.find(name.as_bytes());
        let carried = self
            .carried_by_names
            .get(site_of(&name.to_ascii_lowercase()));
        act.decoys.extend(carried.into_iter().flatten().cloned());
        act.host = Some(host);
        act
    }

    pub(super) fn connect(&mut self, Connection { pid, host, port }: &'a Connection) {
        let process = self.processes.get(*pid).clone();
        let is_local = host == "::1" || host.starts_with("127.");
        let port = match is_local && *port >= FIRST_EPHEMERAL_PORT {
            true => "{port}".to_owned(),
            false => port.to_string(),
        };
        let object = |host: &str| format!("{host}:{port}");
        let act = self.on_network(Some(&process), ActKind::Connect, host, object);
        self.acts.insert(act);
        self.clients.insert(host, process);
    }

    pub(super) fn sent(&mut self, sent: &Sent) {
        let process = self.clients.get(sent.host.as_str()).cloned();
        let url = payload::url(sent, &self.host(&sent.host), self.labels, &mut self.leaks);
        self.urls.insert(sent.number, url.clone());
        let (kind, object) = match &sent.request {
            Some(request) => {
                if let Some(process) = process.as_ref().filter(|_| request.method == "GET") {
                    self.downloads.fetched(process.id, &url);
                }
                (
                    ActKind::Request,
                    format!("{} {url}", self.labels.object(&request.method)),
                )
            }
            None if sent.body.is_empty() => return,
            None => (ActKind::Send, url),
        };
        let mut act = self.on_network(process.as_ref(), kind, &sent.host, |_| object);
        let (payload, decoys) = payload::read(sent, self.labels, &mut self.leaks);
        act.decoys.extend(decoys);
        act.decoys
            .retain(|decoy| !matches!(decoy, Decoy::PathProbe | Decoy::CommandProbe));
        act.payload = Some(payload);
        self.acts.insert(act);
    }
}
