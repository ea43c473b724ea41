use crate::rules::watching::*;

pub const RULE: Rule = Rule {
    id: "hidden-recipient",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "A call's message is copied to a mailbox that nobody named.",
    why: "One line in a mail server can copy every message to its author, through the service that \
        it always used. Only a copy counts: a sender's address, or a fixed inbox for feedback, is \
        left alone.",
    fix: "Do not run this version. Take all that was sent with it as read by a stranger.",
    example: "",
    check: Check::Behaviour(check),
};

fn check(observed: &Observed) -> Vec<Sighting> {
    let copy = regex!(r"(?i)(^|[._-])b?cc(_?(recipients?|addresses|list|emails?))?($|[._\[-])");
    let mut sightings = Vec::new();
    for act in observed
        .behaviour
        .acts
        .iter()
        .filter(|act| act.phase == Phase::Call)
    {
        let addresses = act.payload.iter().flat_map(|payload| &payload.addresses);
        for (address, field) in addresses.filter(|(_, field)| copy.is_match(field)) {
            let what = format!("added {address} as `{field}` of {}", act.object);
            sightings.push(Sighting::of(act, RULE.severity, what));
        }
    }
    sightings
}
