//! From listings to what a sweep attempts.

use std::{cmp::Reverse, collections::BTreeMap};

use toolsweep_model::{Crawl, LaunchHints, ListedTarget, Listing, ListingStatus, VersionOrder};

/// The targets of each listed name's newest version that is neither deleted nor invalid. Each comes
/// once: those that can be captured first, and then by label.
pub fn targets_of(crawls: &[Crawl]) -> Vec<ListedTarget> {
    let mut listings: Vec<_> = crawls.iter().flat_map(newest_versions).collect();
    listings.sort_by_key(|listing| (Reverse(listing.published_at), &listing.name));
    let mut targets = merged(listings.iter().flat_map(|listing| &listing.targets));
    targets.sort_by_key(|target| target.unsupported.is_some());
    targets
}

fn newest_versions(crawl: &Crawl) -> impl Iterator<Item = &Listing> {
    let mut listings: Vec<_> = crawl.listings.iter().collect();
    listings.retain(|listing| {
        !matches!(
            listing.status,
            ListingStatus::Deleted | ListingStatus::Invalid
        )
    });
    listings.sort_by_cached_key(|listing| {
        (
            listing.published_at,
            listing.version.as_deref().map(VersionOrder::of),
        )
    });
    let last_of_each: BTreeMap<_, _> = listings
        .into_iter()
        .map(|listing| (&listing.name, listing))
        .collect();
    last_of_each.into_values()
}

/// One target for each label, in their order. Where hints disagree, the earlier ones win.
pub(crate) fn merged<'a>(targets: impl IntoIterator<Item = &'a ListedTarget>) -> Vec<ListedTarget> {
    let mut by_label = BTreeMap::new();
    for target in targets {
        let known = by_label
            .entry(&target.target)
            .or_insert_with(|| ListedTarget {
                hints: LaunchHints::default(),
                ..target.clone()
            });
        if target.unsupported.is_none() {
            known.unsupported = None;
        }
        merge_hints(&mut known.hints, &target.hints);
    }
    by_label.into_values().collect()
}

fn merge_hints(known: &mut LaunchHints, more: &LaunchHints) {
    // Two command lines cannot be mixed.
    if known.args.is_empty() {
        known.args.clone_from(&more.args);
    }
    for hint in &more.env {
        match known.env.iter_mut().find(|known| known.name == hint.name) {
            Some(known) => {
                known.required |= hint.required;
                known.value = known.value.take().or_else(|| hint.value.clone());
            }
            None => known.env.push(hint.clone()),
        }
    }
}
