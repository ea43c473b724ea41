//! One definition can be found twice: where it is written, and where it is registered or listed.

use std::collections::{HashMap, HashSet};

use toolsweep_analysis::prose_of;

use super::{Definition, Kind};

/// A definition is compared with this many others of its name and place.
const MAX_COMPARED: usize = 16;

/// In the order of their lines. A second find is dropped only if the first has all of its text.
pub(crate) fn merged(mut found: Vec<Definition>) -> Vec<Definition> {
    // A resource with no fixed name is the user's data, such as a file or a table.
    found.retain(|definition| {
        definition.has_whole_name()
            || !(definition.is_guess
                || (definition.kind == Kind::Resource && !definition.is_read()))
    });
    // What a handler lists was written out elsewhere, and a registration says more than a guess.
    found.sort_by_key(|definition| (definition.is_guess, definition.is_relayed, definition.line));
    let (mut kept, mut by_origin, mut texts) = (
        Vec::<Definition>::new(),
        HashMap::<_, Vec<usize>>::new(),
        HashSet::new(),
    );
    for mut definition in found {
        let alike = by_origin
            .entry((
                definition.json["name"].to_string(),
                definition.line_of("/name", Some(0)),
            ))
            .or_default();
        let prose = prose_of(&definition.json);
        let has_all = |other: &Definition| {
            let theirs = prose_of(&other.json).join("\n");
            prose.iter().all(|text| theirs.contains(text))
                && (definition.is_read() || !other.is_read())
        };
        if let Some(&first) = alike
            .iter()
            .take(MAX_COMPARED)
            .find(|at| has_all(&kept[**at]))
        {
            let first = &mut kept[first];
            first.comments.append(&mut definition.comments);
            // Findings point to where a tool is written, and not to the loop that registers it.
            if definition.is_guess {
                first.line = definition.line;
            }
        } else if !definition.is_read()
            || texts.insert((definition.kind, definition.json.to_string()))
        {
            // Otherwise it is a copy, as in a folder of compiled files.
            alike.push(kept.len());
            kept.push(definition);
        }
    }
    kept.sort_by_key(|definition| definition.line);
    kept
}
