//! The two shapes of a figure: rates with intervals, and counts.

use std::{cmp::Reverse, collections::BTreeMap};

use toolsweep_analysis::interval::Sums;

use crate::figures::{Cell, Figure, Section};

pub(crate) const RATE_COLUMNS: [&str; 6] = ["hits", "total", "servers", "rate", "low", "high"];

pub(crate) struct About<'a> {
    pub id: &'a str,
    pub section: Section,
    pub title: &'a str,
    pub note: &'a str,
    /// The columns that name a row.
    pub keys: &'a [&'a str],
}

impl About<'_> {
    pub fn with(self, values: &[&str], sql: String, rows: Vec<Vec<Cell>>) -> Figure {
        let Self {
            id,
            section,
            title,
            note,
            keys,
        } = self;
        let columns = keys
            .iter()
            .chain(values)
            .map(|name| (*name).to_owned())
            .collect();
        Figure {
            id: id.into(),
            section,
            title: title.into(),
            note: note.into(),
            sql,
            columns,
            rows,
        }
    }
}

#[derive(Default)]
pub(crate) struct Rates {
    groups: BTreeMap<Vec<String>, Sums>,
    most_first: bool,
}

impl Rates {
    pub fn most_first() -> Self {
        Self {
            most_first: true,
            ..Self::default()
        }
    }

    /// Each server is added to a group at most once.
    pub fn group(&mut self, keys: &[&str]) -> &mut Sums {
        self.groups
            .entry(keys.iter().map(|key| (*key).to_owned()).collect())
            .or_default()
    }

    pub fn add_servers(&mut self, keys: &[&str], hits: impl IntoIterator<Item = bool>) {
        let sums = self.group(keys);
        hits.into_iter().for_each(|hit| sums.add(hit.into(), 1));
    }

    /// `tables` ends by defining `units`: the keys, and one server's hits `h` out of `n`.
    pub fn figure(self, about: About, tables: &str) -> Figure {
        let keys = about.keys.join(", ");
        let order = if self.most_first {
            format!("hits DESC, {keys}")
        } else {
            keys.clone()
        };
        let rates = include_str!("sql/rates.sql")
            .replace("{keys}", &keys)
            .replace("{order}", &order);
        let mut groups: Vec<_> = self.groups.into_iter().collect();
        if self.most_first {
            groups.sort_by_key(|(_, sums)| Reverse(sums.hits as u64));
        }
        let rows = groups.into_iter().filter_map(|(keys, sums)| {
            let (low, high) = sums.interval()?;
            let counts =
                [sums.hits, sums.total, sums.clusters].map(|count| Cell::Count(count as u64));
            let rates = [sums.hits / sums.total, low, high].map(Cell::Rate);
            Some(
                keys.into_iter()
                    .map(Cell::Text)
                    .chain(counts)
                    .chain(rates)
                    .collect(),
            )
        });
        about.with(
            &RATE_COLUMNS,
            format!("WITH {tables},\n{rates}"),
            rows.collect(),
        )
    }
}
