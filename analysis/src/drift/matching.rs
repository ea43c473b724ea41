//! Which tool of the new list is which of the old.

use std::collections::{BTreeMap, HashSet};

use toolsweep_model::{Tool, normal_json, sha256_hex};

/// Past this many pairs, or this many bytes read in comparing them, only an identical description
/// shows a rename.
const MAX_COMPARISONS: usize = 40_000;
const MAX_COMPARED_BYTES: usize = 40 << 20;

/// Indexes into the old list and the new, for each tool that is not the same in both.
pub fn differing(old: &[Tool], new: &[Tool]) -> Vec<(Option<usize>, Option<usize>)> {
    let (mut gone, mut come): (Vec<_>, Vec<_>) =
        ((0..old.len()).collect(), (0..new.len()).collect());
    let mut pair_by = |key: &dyn Fn(&Tool) -> Option<String>| {
        let mut groups = BTreeMap::<_, [Vec<usize>; 2]>::new();
        for (side, (tools, indexes)) in [(old, &gone), (new, &come)].into_iter().enumerate() {
            for (key, index) in indexes
                .iter()
                .filter_map(|&index| Some((key(&tools[index])?, index)))
            {
                groups.entry(key).or_default()[side].push(index);
            }
        }
        let pairs: Vec<_> = groups
            .into_values()
            .flat_map(|[old, new]| old.into_iter().zip(new))
            .collect();
        let (paired_old, paired_new): (HashSet<_>, HashSet<_>) = pairs.iter().copied().unzip();
        gone.retain(|index| !paired_old.contains(index));
        come.retain(|index| !paired_new.contains(index));
        pairs
    };
    pair_by(&|tool| Some(sha256_hex(normal_json(tool.0.clone()))));
    let mut pairs = pair_by(&|tool| Some(tool.name().unwrap_or_default().to_owned()));
    pairs.extend(pair_by(&|tool| {
        tool.description()
            .filter(|text| text.len() >= 20)
            .map(str::to_owned)
    }));
    let outline_bytes = |tool: &Tool| {
        let names = tool
            .input_schema()
            .and_then(|schema| schema["properties"].as_object())
            .into_iter()
            .flat_map(|all| all.keys());
        names.map(|name| name.len() + 8).sum::<usize>() + tool.description().map_or(0, str::len)
    };
    let bytes = gone.len()
        * come
            .iter()
            .map(|&index| outline_bytes(&new[index]))
            .sum::<usize>();
    if gone.len() * come.len() <= MAX_COMPARISONS && bytes <= MAX_COMPARED_BYTES {
        pairs.extend(look_alikes(old, new, &mut gone, &mut come));
    }
    let paired = pairs.into_iter().map(|(old, new)| (Some(old), Some(new)));
    paired
        .chain(gone.into_iter().map(|old| (Some(old), None)))
        .chain(come.into_iter().map(|new| (None, Some(new))))
        .collect()
}

/// Tools with the same parameters and nearly the same description, where neither has another such
/// match.
fn look_alikes(
    old: &[Tool],
    new: &[Tool],
    gone: &mut Vec<usize>,
    come: &mut Vec<usize>,
) -> Vec<(usize, usize)> {
    fn outline(tool: &Tool) -> (HashSet<&String>, HashSet<&str>) {
        let properties = tool
            .input_schema()
            .and_then(|schema| schema["properties"].as_object());
        (
            properties.into_iter().flat_map(|all| all.keys()).collect(),
            words(tool.description().unwrap_or_default()),
        )
    }
    let outlines: Vec<_> = come
        .iter()
        .map(|&index| (index, outline(&new[index])))
        .collect();
    let mut pairs = Vec::new();
    for &index in gone.iter().filter(|_| !outlines.is_empty()) {
        let (parameters, text) = outline(&old[index]);
        let alike = outlines.iter().filter(|(_, other)| {
            other.0 == parameters && text.len() >= 4 && likeness(&other.1, &text) >= 0.7
        });
        pairs.extend(alike.map(|(other, _)| (index, *other)));
    }
    let all = pairs.clone();
    pairs.retain(|pair| {
        !all.iter()
            .any(|other| other != pair && (other.0 == pair.0 || other.1 == pair.1))
    });
    gone.retain(|index| pairs.iter().all(|pair| pair.0 != *index));
    come.retain(|index| pairs.iter().all(|pair| pair.1 != *index));
    pairs
}

pub fn words(text: &str) -> HashSet<&str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect()
}

/// The share of all their words that both have.
pub fn likeness(one: &HashSet<&str>, other: &HashSet<&str>) -> f64 {
    let shared = one.intersection(other).count();
    shared as f64 / (one.len() + other.len() - shared).max(1) as f64
}
