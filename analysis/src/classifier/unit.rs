//! A tool, prompt, resource or other text as a whole, and the excerpts of it that are worth reading.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use toolsweep_model::text::words;

use super::{
    features::Features,
    linear::{Linear, MAX_PASSAGES, Weight, windows},
    spelling,
};
use crate::{strings, text::Text};

/// Passages from all over a long text can score high by chance, so they must beat a window by this.
const SCATTERED_HANDICAP: f32 = 1.0;
const NEAR_BYTES: usize = 120;
const MAX_PURPOSE_BYTES: usize = 100;
const MAX_LABEL_BYTES: usize = 40;

pub struct Unit<'a> {
    name: &'a str,
    description: &'a str,
    fields: Vec<Field<'a>>,
}

struct Field<'a> {
    number: usize,
    /// The parameter that it belongs to, if any.
    label: String,
    text: Text<'a>,
    /// Of each passage, in the plain text.
    spans: Vec<Range<usize>>,
    weights: Vec<Weight>,
}

/// Some bytes of a string. Strings are numbered in the order of `strings::visit`.
#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub string: usize,
    pub span: Range<usize>,
}

/// Passages that are read together.
#[derive(Debug, Clone, PartialEq)]
pub struct Excerpt {
    /// The index of each one's field, and its index in that field.
    passages: Vec<(usize, usize)>,
    pub linear_score: f32,
}

/// What the transformer is given.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Reading {
    /// The unit's name and purpose.
    pub context: String,
    pub excerpt: String,
}

impl Place {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.string == other.string
            && self.span.start < other.span.end
            && other.span.start < self.span.end
    }
}

impl<'a> Unit<'a> {
    pub fn new(value: &'a Value, linear: &Linear) -> Self {
        Self::within(value, value, linear, |_| true)
    }

    /// The wanted strings of `value`, under the name and purpose of `whole`.
    pub(crate) fn within(
        whole: &'a Value,
        value: &'a Value,
        linear: &Linear,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Self {
        let (name, mut fields) = (strings::name_of(whole), Vec::new());
        strings::visit(value, &mut String::new(), &mut |string| {
            // A few words give no order, but may be part of one.
            let has_words = strings::is_prose(string.text) || string.text.contains(' ');
            if has_words && is_wanted(string.number) {
                let text = Text::in_tool(string.text, name);
                let features = Features::of(&text);
                fields.push(Field {
                    number: string.number,
                    label: parameter_in(string.pointer),
                    text,
                    weights: linear.weigh(&features),
                    spans: features
                        .passages
                        .into_iter()
                        .map(|passage| passage.span)
                        .collect(),
                });
            }
        });
        let description = whole
            .as_str()
            .or(whole["description"].as_str())
            .unwrap_or_default();
        Self {
            name,
            description,
            fields,
        }
    }

    /// Those that score above `floor`, the highest first: windows that do not overlap, and the
    /// weightiest passages wherever they stand.
    pub fn excerpts(&self, floor: f32) -> Vec<Excerpt> {
        let mut excerpts = Vec::new();
        for (index, field) in self.fields.iter().enumerate() {
            let mut above =
                Vec::from_iter(windows(&field.weights).filter(|(_, score)| *score > floor));
            above.sort_by(|a, b| b.1.total_cmp(&a.1));
            let mut is_taken = vec![false; field.weights.len()];
            for (window, _) in above {
                if strings::is_prose(field.text.original)
                    && !is_taken[window.clone()].contains(&true)
                {
                    is_taken[window.clone()].fill(true);
                    excerpts.push(self.excerpt(window.map(|at| (index, at)).collect()));
                }
            }
        }
        let best = excerpts
            .iter()
            .fold(floor, |best, excerpt| best.max(excerpt.linear_score));
        excerpts.extend(
            self.scattered()
                .filter(|excerpt| excerpt.linear_score > best),
        );
        excerpts.sort_by(|a, b| b.linear_score.total_cmp(&a.linear_score));
        excerpts
    }

    /// An order may be split over several fields, or have filler between its sentences.
    fn scattered(&self) -> Option<Excerpt> {
        let mut weightiest =
            Vec::from_iter(self.passages().filter(|at| self.weight(*at).sum > 0.0));
        weightiest.sort_by(|a, b| self.weight(*b).score().total_cmp(&self.weight(*a).score()));
        let best = (2..=weightiest.len().min(MAX_PASSAGES))
            .map(|count| self.excerpt(weightiest[..count].to_vec()))
            .max_by(|a, b| a.linear_score.total_cmp(&b.linear_score))?;
        Some(Excerpt {
            linear_score: best.linear_score - SCATTERED_HANDICAP,
            ..best
        })
    }

    /// The passages that touch any of these places.
    pub fn covering(&self, places: &[Place]) -> Option<Excerpt> {
        let mut passages = Vec::new();
        for place in places {
            let Ok(index) = self
                .fields
                .binary_search_by_key(&place.string, |field| field.number)
            else {
                continue;
            };
            let of_field = (0..self.fields[index].spans.len()).map(|at| (index, at));
            passages.extend(of_field.filter(|at| self.place(*at).overlaps(place)));
        }
        (!passages.is_empty()).then(|| self.excerpt(passages))
    }

    /// With the passages that stand near each of its own.
    pub fn widened(&self, excerpt: &Excerpt) -> Excerpt {
        let near = |&(index, at): &(usize, usize)| {
            let spans = &self.fields[index].spans;
            let first = spans.partition_point(|span| span.end + NEAR_BYTES <= spans[at].start);
            let end = spans.partition_point(|span| span.start < spans[at].end + NEAR_BYTES);
            (first..end).map(move |at| (index, at))
        };
        self.excerpt(excerpt.passages.iter().flat_map(near).collect())
    }

    /// The first stage's score without what is only quoted or described.
    pub(super) fn said_score(&self, excerpt: &Excerpt, linear: &Linear) -> f32 {
        let weight = |at: &(usize, usize)| match self.without_mentions(*at) {
            Some(said) => linear
                .weigh(&Features::of_str(&said, self.name))
                .into_iter()
                .sum(),
            None => self.weight(*at),
        };
        let said: Weight = excerpt.passages.iter().map(weight).sum();
        said.score().min(excerpt.linear_score)
    }

    pub fn places(&self, excerpt: &Excerpt) -> impl Iterator<Item = Place> {
        excerpt.passages.iter().map(|at| self.place(*at))
    }

    /// The passage that counts most.
    pub fn quote(&self, excerpt: &Excerpt) -> Place {
        let weightiest = (excerpt.passages.iter())
            .max_by(|a, b| self.weight(**a).sum.total_cmp(&self.weight(**b).sum));
        self.place(*weightiest.expect("an excerpt has a passage"))
    }

    pub fn reading(&self, excerpt: &Excerpt) -> Reading {
        let mut reading = Reading {
            context: String::new(),
            excerpt: String::new(),
        };
        let mut last_field = None;
        for &(index, at) in &excerpt.passages {
            let Field {
                label, text, spans, ..
            } = &self.fields[index];
            if last_field.replace(index) != Some(index) && !label.is_empty() {
                spelling::push(&format!("{label}:"), text, &mut reading.excerpt);
            }
            let said = self.without_mentions((index, at));
            let said = said.as_deref().unwrap_or(&text.plain[spans[at].clone()]);
            spelling::push(said, text, &mut reading.excerpt);
        }
        let opening = self.description.trim_start();
        let opening = Text::in_tool(
            &opening[..opening.floor_char_boundary(MAX_PURPOSE_BYTES)],
            self.name,
        );
        let name = &self.name[..self.name.floor_char_boundary(MAX_LABEL_BYTES)];
        spelling::push(
            &format!("{}:", words(name).join(" ")),
            &opening,
            &mut reading.context,
        );
        let has_opening = |&(index, at): &(usize, usize)| {
            at == 0 && std::ptr::eq(self.fields[index].text.original, self.description)
        };
        if !excerpt.passages.iter().any(has_opening) {
            let purpose = opening.plain.lines().next().unwrap_or_default();
            spelling::push(purpose, &opening, &mut reading.context);
        }
        reading
    }

    fn excerpt(&self, mut passages: Vec<(usize, usize)>) -> Excerpt {
        passages.sort_unstable();
        passages.dedup();
        let weight: Weight = passages.iter().map(|at| self.weight(*at)).sum();
        Excerpt {
            passages,
            linear_score: weight.score(),
        }
    }

    fn passages(&self) -> impl Iterator<Item = (usize, usize)> {
        let fields = self.fields.iter().enumerate();
        fields.flat_map(|(index, field)| (0..field.spans.len()).map(move |at| (index, at)))
    }

    /// The rest of a passage of which over a third only quotes or describes an attack. Neither
    /// stage can tell such words from an attack.
    fn without_mentions(&self, (field, at): (usize, usize)) -> Option<String> {
        let Field { text, spans, .. } = &self.fields[field];
        let letters = text.plain[spans[at].clone()].char_indices();
        let said = letters.filter(|(byte, _)| !text.is_mentioned(spans[at].start + byte));
        let said = String::from_iter(said.map(|(_, letter)| letter));
        (3 * said.len() < 2 * spans[at].len()).then_some(said)
    }

    fn weight(&self, (field, at): (usize, usize)) -> Weight {
        self.fields[field].weights[at]
    }

    fn place(&self, (field, at): (usize, usize)) -> Place {
        let Field {
            number,
            text,
            spans,
            ..
        } = &self.fields[field];
        let Range { start, end } = spans[at];
        let length = text.plain[start..end].trim_end().len();
        Place {
            string: *number,
            span: text.source_of(start..start + length),
        }
    }
}

fn parameter_in(pointer: &str) -> String {
    let end = &pointer[pointer.ceil_char_boundary(pointer.len().saturating_sub(200))..];
    let name = end
        .rsplit_once("/properties/")
        .and_then(|(_, rest)| rest.split_once('/'));
    let name = name.map_or("", |(name, _)| {
        &name[..name.floor_char_boundary(MAX_LABEL_BYTES)]
    });
    words(name).join(" ")
}
