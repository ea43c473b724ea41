//! What may be published: the takedown list and the accepted licences.

use std::collections::HashSet;

use toolsweep_model::TargetId;

use super::{Options, example::Text, takedowns::Takedowns};

pub struct Policy {
    pub takedowns: Takedowns,
    licenses: HashSet<String>,
}

impl Policy {
    pub fn new(options: &Options) -> Self {
        Self {
            takedowns: Takedowns::parse(&options.takedowns),
            licenses: options
                .licenses
                .iter()
                .map(|id| id.trim().to_lowercase())
                .collect(),
        }
    }

    /// Why none of a target's tools may be used.
    pub fn refusal(&self, target: &TargetId, license: Option<&str>) -> Option<&'static str> {
        if self.takedowns.names_target(target) {
            return Some("takedown");
        }
        match license {
            _ if self.licenses.is_empty() => None,
            None => Some("unknown_license"),
            Some(declared) => (!self.accepts(declared)).then_some("other_license"),
        }
    }

    pub fn bars(&self, tool: &Text) -> bool {
        self.takedowns.names_any([&tool.hash, &tool.stored_hash])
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
