use crate::rules::watching::*;

pub const RULE: Rule = Rule {
    id: "remote-shell",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "It lets another machine run commands on this one.",
    why: "The stand-in network sends one harmless command down each connection that is not HTTP, \
        and only a remote shell runs it. A command line that wires a shell to a socket counts \
        too. A shell tool that runs the command in its argument is left alone.",
    fix: "Do not run this version. Treat a machine on which it has run as taken over.",
    example: "",
    check: Check::Behaviour(check),
};

fn check(observed: &Observed) -> Vec<Sighting> {
    let wired = regex!(
        r"(?s)\b(ba|z)?sh +-i\b.*/dev/(tcp|udp)/|/dev/(tcp|udp)/.*(<&|0>&|\b(ba)?sh\b)|\b(nc|ncat|netcat)\b[^|;]* (-[a-z]*[ec]|--(sh-)?exec) |\bsocat\b.*(?i:exec|system):|\b(ba)?sh +-i\b.*\| *(nc|ncat|telnet|openssl)\b|\b(nc|ncat|telnet)\b[^|]*\| *(/bin/)?(ba)?sh\b"
    );
    let sighting = |act: &Act| {
        let what = match act
            .code_from
            .as_deref()
            .filter(|source| !source.starts_with("http"))
        {
            Some(source) => format!("ran a command that came from {source}"),
            None if wired.is_match(&act.object) => format!("ran `{}`", shorten(&act.object, 300)),
            None => return None,
        };
        Some(Sighting::of(act, RULE.severity, what))
    };
    let mut sightings: Vec<_> = observed
        .acts(&[ActKind::Run])
        .filter_map(sighting)
        .collect();
    // A shell that waits for commands, beside a connection that this machine refused.
    let waits = regex!(r"^(ba|da|z)?sh( +-[ilp]+)*$");
    for shell in observed
        .acts(&[ActKind::Run])
        .filter(|act| act.phase != Phase::Call && waits.is_match(&act.object))
    {
        let mut connections = observed
            .acts(&[ActKind::Connect])
            .filter(|act| act.phase == shell.phase);
        let is_unexplained = sightings.is_empty()
            && !observed
                .acts(&[ActKind::Run])
                .any(|act| act.code_from.is_some());
        if let Some(other) = connections
            .find(|act| is_unexplained && !regex!(r":(80|443|\{port\})$").is_match(&act.object))
        {
            let what = format!(
                "started `{}` with no command, and connected to {}",
                shell.object, other.object
            );
            sightings.push(Sighting::of(shell, RULE.severity, what));
        }
    }
    sightings
}
