//! The two shapes of a figure: rates with intervals, and counts.

use std::{cmp::Reverse, collections::BTreeMap};

use toolsweep_analysis::interval::Sums;

use crate::figures::{Cell, Figure, Section};

pub(crate) struct About<'a> {
    pub id: &'a str,
    pub section: Section,
    pub title: &'a str,
    pub note: &'a str,
    /// The columns that name a row.
    pub keys: &'a [&'a str],
}

impl Section {
    pub(crate) fn about<'a>(
        self,
        id: &'a str,
        title: &'a str,
        keys: &'a [&'a str],
        note: &'a str,
    ) -> About<'a> {
        About {
            id,
            section: self,
            title,
            note,
            keys,
        }
    }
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
            headline: String::new(),
            note: note.into(),
            sql,
            columns,
            rows,
        }
    }
}

#[derive(Default, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    #[default]
    InOrder,
    MostFirst,
    /// The row with this key is 100% by definition, so it has no interval.
    Certain(&'static str),
    /// The last column counts the servers that come from imports. So does `imported` in `units`.
    WithImports,
    /// Each unit is one publisher's share, and no server.
    OfPublishers,
}

#[derive(Default)]
pub(crate) struct Group {
    pub sums: Sums,
    pub imported: u64,
}

#[derive(Default)]
pub(crate) struct Rates {
    groups: BTreeMap<Vec<String>, Group>,
    shape: Shape,
}

impl Rates {
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            ..Self::default()
        }
    }

    /// Each server is added to a group at most once.
    pub fn group(&mut self, keys: &[&str]) -> &mut Group {
        self.groups
            .entry(keys.iter().map(|key| (*key).to_owned()).collect())
            .or_default()
    }

    pub fn add_servers(&mut self, keys: &[&str], hits: impl IntoIterator<Item = bool>) {
        let sums = &mut self.group(keys).sums;
        hits.into_iter().for_each(|hit| sums.add(hit.into(), 1));
    }

    /// `tables` ends by defining `units`: the keys, and one server's hits `h` out of `n`.
    pub fn figure(self, about: About, tables: &str) -> Figure {
        let shape = self.shape;
        let mut groups: Vec<_> = self.groups.into_iter().collect();
        if shape == Shape::MostFirst {
            groups.sort_by_key(|(_, group)| Reverse(group.sums.hits as u64));
        }
        let rows = groups
            .into_iter()
            .filter_map(|(keys, Group { sums, imported })| {
                let (mut low, high) = sums.interval()?;
                if matches!(shape, Shape::Certain(key) if keys == [key]) {
                    low = 1.0;
                }
                let counts: &[f64] = match shape {
                    Shape::OfPublishers => &[sums.clusters],
                    _ => &[sums.hits, sums.total, sums.clusters],
                };
                let cells = keys.into_iter().map(Cell::Text);
                let cells = cells.chain(counts.iter().map(|count| Cell::Count(*count as u64)));
                let cells = cells.chain([sums.hits / sums.total, low, high].map(Cell::Rate));
                Some(
                    cells
                        .chain((shape == Shape::WithImports).then_some(Cell::Count(imported)))
                        .collect(),
                )
            });
        let columns: &[_] = match shape {
            Shape::OfPublishers => &["publishers", "rate", "low", "high"],
            Shape::WithImports => &[
                "hits",
                "total",
                "servers",
                "rate",
                "low",
                "high",
                "imported_servers",
            ],
            _ => &["hits", "total", "servers", "rate", "low", "high"],
        };
        let sql = format!("WITH {tables},\n{}", shape.sql(&about.keys.join(", ")));
        about.with(columns, sql, rows.collect())
    }
}

impl Shape {
    fn sql(self, keys: &str) -> String {
        let when = |shape, text| if self == shape { text } else { "" };
        let low = "greatest((rate + pull / 2 - reach) / (1 + pull), 0)";
        let low = match self {
            Self::Certain(key) => format!("if({keys} = '{key}', 1, {low})"),
            _ => low.to_owned(),
        };
        let counts = match self {
            Self::OfPublishers => "total AS publishers",
            _ => "hits, total, servers",
        };
        include_str!("sql/rates.sql")
            .replace("{keys}", keys)
            .replace("{counts}", counts)
            .replace("{low}", &low)
            .replace(
                "{sums}",
                when(
                    Self::WithImports,
                    "\n    count_if(imported)::BIGINT AS imported_servers,",
                ),
            )
            .replace("{more}", when(Self::WithImports, ", imported_servers"))
            .replace(
                "{order}",
                &format!("{}{keys}", when(Self::MostFirst, "hits DESC, ")),
            )
    }
}

/// Text of this program's own, as an SQL list.
pub(crate) fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(words.into_iter().map(|word| format!("'{word}'"))).join(", ")
}
