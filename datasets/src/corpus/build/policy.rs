//! What may be published: the takedown list and the accepted licences.

use std::collections::HashSet;

use toolsweep_model::TargetId;

use super::{Options, example::Text, publisher, scrub};

pub struct Policy {
    takedowns: HashSet<String>,
    licenses: HashSet<String>,
}

impl Policy {
    pub fn new(options: &Options) -> Self {
        let lines = options.exclude.iter().filter_map(|line| {
            let line = line
                .trim_start_matches('\u{feff}')
                .split(" #")
                .next()?
                .trim();
            let stored = TargetId::new(line).stored_form();
            (!line.is_empty() && !line.starts_with('#')).then(|| key(&stored))
        });
        Self {
            takedowns: lines.collect(),
            licenses: options.licenses.iter().map(|id| key(id)).collect(),
        }
    }

    /// Why none of a target's tools may be used.
    pub fn refusal(&self, target: &TargetId, license: Option<&str>) -> Option<&'static str> {
        if !self.takedowns.is_empty()
            && names(target)
                .iter()
                .any(|name| self.takedowns.contains(&key(name)))
        {
            return Some("takedown");
        }
        match license {
            _ if self.licenses.is_empty() => None,
            None => Some("unknown_license"),
            Some(declared) => (!self.accepts(declared)).then_some("other_license"),
        }
    }

    pub fn bars(&self, tool: &Text) -> bool {
        self.takedowns.contains(&tool.hash) || self.takedowns.contains(&tool.stored_hash)
    }

    /// An expression with an `AND` anywhere needs all of its licences, which errs towards leaving
    /// out.
    fn accepts(&self, declared: &str) -> bool {
        let declared = declared.to_lowercase().replace(['(', ')'], "");
        let ids = declared.split(" or ").flat_map(|part| part.split(" and "));
        let mut accepted = ids.map(|id| self.licenses.contains(id.trim()));
        if declared.contains(" and ") {
            accepted.all(|is| is)
        } else {
            accepted.any(|is| is)
        }
    }
}

fn key(name: &str) -> String {
    name.trim().trim_end_matches('/').to_lowercase()
}

/// Every name by which a line of the takedown list can refer to a target.
fn names(target: &TargetId) -> Vec<String> {
    let (server, publisher) = (target.server().to_owned(), publisher::of(target));
    let mut names = vec![target.to_string(), scrub::target(target)];
    names.extend(
        server
            .match_indices('/')
            .map(|(at, _)| server[..at].to_owned()),
    );
    names.extend(target.endpoint().map(|endpoint| endpoint.host().to_owned()));
    for name in [server, publisher] {
        names.extend(name.split_once([':', '/']).map(|(_, bare)| bare.to_owned()));
        names.push(name);
    }
    names
}
