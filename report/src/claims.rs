//! What a tool says of its own behaviour, and what a client must assume where it says nothing.

use serde::{Serialize, Serializer, ser::SerializeStruct};
use toolsweep_model::Hints;

const NAMES: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

pub struct Claims {
    pub tool: Option<String>,
    /// `None` where the annotations could not be read.
    pub hints: Option<Hints>,
}

struct Named([Option<bool>; 4]);

impl Named {
    fn claimed(hints: Hints) -> Self {
        Self([hints.read_only, hints.destructive, hints.idempotent, hints.open_world])
    }

    fn assumed(hints: Hints) -> Self {
        let mut defaults = Hints::SPEC_DEFAULTS;
        // The specification gives these two no meaning on a read-only tool.
        if hints.read_only == Some(true) {
            (defaults.destructive, defaults.idempotent) = (None, None);
        }
        let (claimed, defaults) = (Self::claimed(hints).0, Self::claimed(defaults).0);
        Self(std::array::from_fn(|at| defaults[at].filter(|_| claimed[at].is_none())))
    }

    fn pairs(&self) -> impl Iterator<Item = (&'static str, bool)> {
        NAMES.into_iter().zip(self.0).filter_map(|(name, value)| Some((name, value?)))
    }

    fn listed(&self) -> Option<String> {
        let pairs: Vec<_> = self.pairs().map(|(name, value)| format!("{name}={value}")).collect();
        (!pairs.is_empty()).then(|| pairs.join(", "))
    }
}

impl Claims {
    pub fn sentence(&self) -> String {
        let Some(hints) = self.hints else { return "its annotations could not be read".to_owned() };
        let assumed = Named::assumed(hints).listed().map(|list| format!("; a client must assume {list}"));
        let claimed = Named::claimed(hints).listed();
        format!("claims {}{}", claimed.as_deref().unwrap_or("nothing"), assumed.unwrap_or_default())
    }
}

impl Serialize for Named {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.pairs())
    }
}

impl Serialize for Claims {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Claims", 3)?;
        object.serialize_field("tool", &self.tool)?;
        object.serialize_field("claimed", &self.hints.map(Named::claimed))?;
        object.serialize_field("assumed", &self.hints.map(Named::assumed))?;
        object.end()
    }
}
