use toolsweep_model::{Change, Release};

use crate::{
    behaviour::{novelties, worst_of_each},
    rules::watching::*,
};

pub const RULE: Rule = Rule {
    id: "new-recipient",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "A call's data goes to a domain or an address that it did not go to before.",
    why: "A release can copy what users send, and change no tool. Only tools that ran in both \
        versions are compared. Data that is sent at install or at start is medium, and a contact \
        that carries nothing is low. A new path, field or host of a known domain is no change.",
    fix: "Find out whose address it is, and stay on the last good version until you know.",
    example: "",
    check: Check::Release(changes),
};

fn changes(before: &Release, after: &Release) -> Vec<Change> {
    let sites = novelties(before, after, |deeds| deeds.sites.iter().collect());
    let sites = sites.into_iter().map(|(tool, site, &has_data)| {
        let (severity, reason) = match (tool, has_data) {
            (Some(_), true) => (RULE.severity, format!("A call's data now goes to {site}.")),
            (None, true) => (
                Severity::Medium,
                format!("It now sends data to {site} unasked."),
            ),
            (_, false) => (Severity::Low, format!("It now contacts {site}.")),
        };
        (
            tool,
            RULE.change(severity, None, Some(site.clone()), reason),
        )
    });
    let addresses = novelties(before, after, |deeds| deeds.recipients.iter().collect());
    let addresses = addresses.into_iter().map(|(tool, address, place)| {
        let is_sender = regex!(r"(?i)^`([^`]*\.)?(from|sender|mailto)\b").is_match(place);
        let severity = if tool.is_some() && !is_sender {
            RULE.severity
        } else {
            Severity::Low
        };
        let reason = format!("It now puts {address} in {place}.");
        (
            tool,
            RULE.change(severity, None, Some(address.clone()), reason),
        )
    });
    worst_of_each(sites.chain(addresses))
}
