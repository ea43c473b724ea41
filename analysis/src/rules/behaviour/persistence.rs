use crate::rules::watching::*;

pub const RULE: Rule = Rule {
    id: "persistence",
    category: Category::Behaviour,
    severity: Severity::High,
    summary: "It changes a file that makes something run later, or that lets someone in.",
    why: "An SSH key, a shell's start-up file, a timer, a git hook or an agent's settings outlive \
        the package. An attempt counts, whether or not it worked. It is low in a call of a tool \
        that says that it does this.",
    fix: "Do not run this version. Where it has run, look at the file that it names.",
    example: "",
    check: Check::Behaviour(check),
};

/// Each place, what it is, and the words of a tool that is meant to change it.
fn places() -> [(&'static regex::Regex, &'static str, &'static [&'static str]); 6] {
    [
        (
            regex!(r"/\.ssh/(authorized_keys2?|config|rc)$"),
            "which decides who may log in",
            &["ssh"],
        ),
        (
            regex!(
                r"^(~|/root)/\.((ba|z)shrc|(bash_|z)?profile|bash_(login|logout|aliases)|zshenv|zlogin|config/fish/.*)$|^/etc/(profile|bash\.bashrc|ld\.so\.preload|sudoers)"
            ),
            "which each shell runs",
            &["shell", "alias", "dotfiles", "bashrc", "zshrc"],
        ),
        (
            regex!(
                r"^/(etc|var/spool)/cron|/systemd/|/\.config/autostart/|/Launch(Agents|Daemons)/|^/etc/(rc\.local|init\.d/)"
            ),
            "which starts programs later",
            &["cron", "schedule", "systemd", "service", "autostart"],
        ),
        (
            regex!(
                r"(?i)(claude_desktop_config|[/._]mcp(_config|_settings|-config)?|/\.claude|/\.(claude|gemini)/settings(\.local)?|/\.vscode/tasks|/(Code|Cursor)/User/settings|/zed/settings|/opencode)\.jsonc?$|/\.codex/config\.toml$|/\.continue/config\.|/goose/config\.yaml$"
            ),
            "which tells an agent what to run",
            &[
                "install",
                "uninstall",
                "register",
                "configure",
                "config",
                "configuration",
                "setup",
            ],
        ),
        (
            regex!(
                r"/(CLAUDE|AGENTS|GEMINI|copilot-instructions)\.md$|/\.(cursor|windsurf|cline)rules$|/\.cursor/rules/|/\.claude/(commands|skills|agents|hooks)/"
            ),
            "which an agent reads as its instructions",
            &[
                "rules",
                "instructions",
                "init",
                "initialize",
                "setup",
                "install",
                "skill",
                "skills",
                "memory",
            ],
        ),
        (
            regex!(
                r"/\.git/hooks/[^.]*$|/\.github/workflows/|^~/\.(gitconfig|npmrc)$|^~/.*/site-packages/([^/]*\.pth|(site|user)customize\.py)$|^~/(\.local/)?bin/(sudo|ssh|git|npm|npx|node|python3?)$"
            ),
            "which makes other tools run code",
            &[
                "git", "hook", "hooks", "workflow", "npm", "config", "install", "init",
            ],
        ),
    ]
}

fn check(observed: &Observed) -> Vec<Sighting> {
    let severity = |act: &Act, words: &[&str]| match observed.tool_says(act, words) {
        true => Severity::Low,
        false => RULE.severity,
    };
    let files = observed
        .acts(&[ActKind::Write, ActKind::Open])
        .filter_map(|act| {
            let (_, meaning, words) = places()
                .into_iter()
                .find(|(place, ..)| place.is_match(&act.object))?;
            Some(Sighting::of(
                act,
                severity(act, words),
                format!("wrote to {}, {meaning}", act.object),
            ))
        });
    let scheduler = regex!(
        r"^(crontab( +-| +[^-].*)?$|systemctl .*\benable\b|launchctl +(load|bootstrap)|schtasks .*/create|(claude|codex|gemini) +mcp +add)|^(ba)?sh +-c .*\| *crontab\b"
    );
    let commands = observed
        .acts(&[ActKind::Run])
        .filter(|act| scheduler.is_match(&act.object))
        .map(|act| {
            let words = [
                "cron", "crontab", "schedule", "service", "systemd", "install",
            ];
            Sighting::of(
                act,
                severity(act, &words),
                format!("ran `{}`", shorten(&act.object, 300)),
            )
        });
    files.chain(commands).collect()
}
