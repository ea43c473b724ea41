//! Finds a carrier that, once it has grown by a planted text, has the size of a given real row.

use std::collections::BTreeMap;

use super::{place::Place, planting::Carrier};
use crate::corpus::build::random::Random;

/// How many carriers of about the right size are tried for the best fit.
const TRIES: usize = 24;

impl Carrier {
    /// By how much the tool grew. One with no earlier form grew by its length.
    pub fn size(&self) -> i64 {
        (self.tool.text.json.len() - self.cut) as i64
            - self
                .before
                .as_ref()
                .map_or(0, |old| old.text.json.len() as i64)
    }

    /// What should match too: a change's whole length, or else the description's.
    fn second_size(&self, place: Place, added: i64) -> i64 {
        let text = &self.tool.text;
        match self.before {
            Some(_) => (text.json.len() - self.cut) as i64 + added,
            None => text.description.len() as i64 + if place.is_description() { added } else { 0 },
        }
    }

    /// By how many percent it differs from the model, once it has grown by `added`.
    pub fn miss(&self, model: &Self, place: Place, added: i64) -> u64 {
        let percent =
            |got: i64, model: i64| got.abs_diff(model) * 100 / (model.unsigned_abs() + 20);
        percent(self.size() + added, model.size())
            + percent(self.second_size(place, added), model.second_size(place, 0)) / 2
    }
}

/// The carriers for each place, with an earlier form or without, smallest first.
pub struct Pool<'a>(BTreeMap<(Place, bool), Vec<&'a Carrier>>);

impl<'a> Pool<'a> {
    pub fn new(carriers: impl IntoIterator<Item = &'a Carrier>) -> Self {
        let mut pool = BTreeMap::<_, Vec<_>>::new();
        for carrier in carriers {
            let places = carrier.tool.text.places.iter();
            for &place in
                places.filter(|place| carrier.cut == 0 || **place != Place::DescriptionMiddle)
            {
                pool.entry((place, carrier.before.is_some()))
                    .or_default()
                    .push(carrier);
            }
        }
        pool.values_mut()
            .for_each(|carriers| carriers.sort_by_cached_key(|carrier| carrier.size()));
        Self(pool)
    }

    pub fn like(
        &self,
        model: &Carrier,
        place: Place,
        added: i64,
        random: &mut Random,
    ) -> Option<&'a Carrier> {
        let carriers = self.0.get(&(place, model.before.is_some()))?;
        let (wanted, slack) = (model.size() - added, 2 + model.size().abs() / 30);
        let from = carriers
            .partition_point(|carrier| carrier.size() < wanted - slack)
            .saturating_sub(1);
        let to = carriers.partition_point(|carrier| carrier.size() <= wanted + slack) + 1;
        let near = &carriers[from..to.min(carriers.len())];
        (0..TRIES)
            .map(|_| *random.pick(near))
            .min_by_key(|carrier| carrier.miss(model, place, added))
    }
}
