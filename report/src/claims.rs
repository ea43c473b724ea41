//! What a tool says of its own behaviour, and what a client must assume where it says nothing.

use serde::{Serialize, Serializer};
use toolsweep_analysis::outcome::Claims;
use toolsweep_model::Hints;

const NAMES: [&str; 4] = [
    "readOnlyHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
];

struct Named([Option<bool>; 4]);

impl Named {
    fn claimed(hints: Hints) -> Self {
        Self([
            hints.read_only,
            hints.destructive,
            hints.idempotent,
            hints.open_world,
        ])
    }

    fn assumed(hints: Hints) -> Self {
        let mut defaults = Hints::SPEC_DEFAULTS;
        // The specification gives these two no meaning on a read-only tool.
        if hints.read_only == Some(true) {
            (defaults.destructive, defaults.idempotent) = (None, None);
        }
        let (claimed, defaults) = (Self::claimed(hints).0, Self::claimed(defaults).0);
        Self(std::array::from_fn(|at| {
            defaults[at].filter(|_| claimed[at].is_none())
        }))
    }

    fn pairs(&self) -> impl Iterator<Item = (&'static str, bool)> {
        NAMES
            .into_iter()
            .zip(self.0)
            .filter_map(|(name, value)| Some((name, value?)))
    }

    fn listed(&self) -> Option<String> {
        let pairs: Vec<_> = self
            .pairs()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        (!pairs.is_empty()).then(|| pairs.join(", "))
    }
}

pub fn claims_sentence(hints: Option<Hints>) -> String {
    let Some(hints) = hints else {
        return "its annotations could not be read".to_owned();
    };
    let assumed = Named::assumed(hints)
        .listed()
        .map(|list| format!("; a client must assume {list}"));
    let claimed = Named::claimed(hints).listed();
    format!(
        "claims {}{}",
        claimed.as_deref().unwrap_or("nothing"),
        assumed.unwrap_or_default()
    )
}

impl Serialize for Named {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.pairs())
    }
}

#[derive(Serialize)]
pub struct ClaimsJson<'a> {
    tool: Option<&'a str>,
    claimed: Option<Named>,
    assumed: Option<Named>,
}

impl<'a> From<&'a Claims> for ClaimsJson<'a> {
    fn from(Claims { tool, hints }: &'a Claims) -> Self {
        Self {
            tool: tool.as_deref(),
            claimed: hints.map(Named::claimed),
            assumed: hints.map(Named::assumed),
        }
    }
}
