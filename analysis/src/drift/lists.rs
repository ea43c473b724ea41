//! What changed among the prompts and the resources.

use std::collections::BTreeMap;

use toolsweep_model::{Change, ChangeKind, Offer, Raw, normal_json};

use super::text;

/// A list that either offer lacks a part of is not compared.
pub fn compare(before: &Offer, after: &Offer) -> Vec<Change> {
    use ChangeKind::{
        PromptAdded, PromptChanged, PromptRemoved, ResourceAdded, ResourceChanged, ResourceRemoved,
    };
    let [old, new] = [before, after].map(crate::texts::other_lists);
    let forms = [
        (
            "prompts",
            "name",
            [PromptAdded, PromptRemoved, PromptChanged],
        ),
        (
            "resources",
            "uri",
            [ResourceAdded, ResourceRemoved, ResourceChanged],
        ),
        (
            "resourceTemplates",
            "uriTemplate",
            [ResourceAdded, ResourceRemoved, ResourceChanged],
        ),
    ];
    let mut changes = Vec::new();
    for (((list, old), (_, new)), (unread_key, id_field, [added, removed, changed])) in
        old.into_iter().zip(new).zip(forms)
    {
        // A bare tool list does not show whether the server has this list.
        let was_read = |offer: &Offer, items: &[Raw]| {
            !offer.unread.contains_key(unread_key)
                && (offer.handshake.is_some() || !items.is_empty())
        };
        if old == new || !was_read(before, old) || !was_read(after, new) {
            continue;
        }
        let mut gone = by_id(old, id_field);
        for (id, (index, definition)) in by_id(new, id_field) {
            let pointer = format!("/{list}/{index}");
            changes.extend(match gone.remove(&id) {
                Some((_, old)) => {
                    text::change(changed.clone(), &pointer, Some(&old), Some(&definition))
                }
                None => Some(added.clone().at(&pointer, None, Some(definition))),
            });
        }
        let pointer = |index| format!("/{list}/{index}");
        changes.extend(
            gone.into_values()
                .map(|(index, old)| removed.clone().at(&pointer(index), Some(old), None)),
        );
    }
    changes
}

/// Each item's index and normal form. Items that share an id are numbered in the order of their
/// forms.
fn by_id(items: &[Raw], id_field: &str) -> BTreeMap<(String, usize), (usize, String)> {
    let mut forms = Vec::new();
    for (index, mut item) in Raw::values(items).into_iter().enumerate() {
        // These follow a resource's content, which changes in ordinary use.
        item.as_object_mut()
            .map(|fields| fields.shift_remove("size"));
        let annotations = item
            .get_mut("annotations")
            .and_then(|value| value.as_object_mut());
        annotations.map(|fields| fields.shift_remove("lastModified"));
        forms.push((
            item[id_field].as_str().unwrap_or_default().to_owned(),
            normal_json(item),
            index,
        ));
    }
    forms.sort();
    let groups = forms
        .chunk_by_mut(|a, b| a.0 == b.0)
        .flat_map(|group| group.iter_mut().enumerate());
    groups
        .map(|(number, (id, form, index))| {
            ((std::mem::take(id), number), (*index, std::mem::take(form)))
        })
        .collect()
}
