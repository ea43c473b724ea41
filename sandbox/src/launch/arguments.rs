//! Which arguments a failed start asked for, or its usage text offers.

use super::{facts::Facts, placeholder};

/// In the order in which they are likely to start a stdio server.
const SUBCOMMANDS: [&str; 8] = [
    "stdio",
    "mcp",
    "mcp-server",
    "serve",
    "server",
    "start",
    "run",
    "start-mcp-server",
];
const MAX_ARGUMENTS: usize = 12;
const MAX_LISTS: usize = 3;

/// Argument lists to add, likeliest first, for what the output says is required.
pub fn demanded(output: &str, facts: &Facts) -> Vec<Vec<String>> {
    let named = named_by_parser(output);
    if !named.is_empty() {
        let all = named
            .iter()
            .take(MAX_ARGUMENTS)
            .map(|name| match name.starts_with('-') {
                true => vec![name.clone(), value(name, output, facts)],
                false => vec![value(name, output, facts)],
            });
        return vec![all.flatten().collect()];
    }
    let mut lists = Vec::new();
    let cue = regex!(r"(?i)requir|missing|must\b|please|provide|specif|needs?\b|\buse\b|\bpass\b");
    let is_option_help = |line: &str| line.trim_start().starts_with('-');
    for line in output
        .lines()
        .rev()
        .filter(|line| cue.is_match(line) && !is_option_help(line))
    {
        if lists.len() >= MAX_LISTS {
            break;
        }
        let flags: Vec<_> = flags_in(line)
            .take(MAX_ARGUMENTS)
            .map(|flag| flag_with_value(flag, output, facts))
            .collect();
        if flags.len() > 1 && !regex!(r"(?i)\bor\b|either|one of").is_match(line) {
            lists.push(flags.concat());
        }
        lists.extend(flags);
    }
    lists.truncate(MAX_LISTS);
    lists.extend(from_usage(output, facts));
    let prose = regex!(
        r"(?i)(?:provide|specify|pass|requires?|missing|needs?|expected) (?:an? |the |at least one )?([\w -]{3,40}?) (?:as (?:an? |the )?(?:first |command[- ]line |positional )*)?argument"
    );
    lists.extend(
        prose
            .captures(output)
            .map(|found| vec![value(&found[1], output, facts)]),
    );
    lists
}

/// Subcommands and flags in a usage text that look like the way to serve on stdio.
pub fn offered(output: &str) -> Vec<Vec<String>> {
    let listed = regex!(
        r"(?m)^[ \t]+(?:[\w@/.-]+ )?([a-z][\w-]*)(?:[|,] ?\w+)?(?: [\[<][^\n]*?[\]>])*(?: {2,}|\t|$| - )"
    );
    let mut words: Vec<_> = listed
        .captures_iter(output)
        .map(|found| found.extract::<1>().1[0])
        .collect();
    let choices = regex!(r"[{<\[(]([\w-]+(?:[,|][\w-]+)*)[}>\])]")
        .captures_iter(output)
        .filter(|found| {
            // A list of choices straight after a flag holds that flag's values, and no subcommands.
            !regex!(r"-\w[\w-]*[ =]$").is_match(
                output[..found.get_match().start()]
                    .lines()
                    .last()
                    .unwrap_or_default(),
            )
        });
    words.extend(choices.flat_map(|found| found.extract::<1>().1[0].split([',', '|'])));
    let mut lists: Vec<_> = SUBCOMMANDS
        .iter()
        .filter(|word| words.contains(word))
        .map(|word| vec![word.to_string()])
        .collect();
    lists.truncate(2);
    if output.contains("--stdio") {
        lists.push(vec!["--stdio".into()]);
    }
    let selector =
        regex!(r"(--(?:transport|mode|protocol)[\w-]*)[^\n]*(?:\n {8,}[^\n]*){0,2}?stdio")
            .captures(output);
    lists.extend(selector.map(|found| vec![found[1].to_owned(), "stdio".into()]));
    if output.contains("--mcp ") {
        lists.push(vec!["--mcp".into()]);
    }
    lists
}

pub fn shows_usage(output: &str) -> bool {
    regex!(r"(?mi)^\s*(usage\b|commands:|available commands)|missing command|--help")
        .is_match(output)
}

/// A flag that was given bare and turned out to take a value.
pub fn flag_lacking_value(output: &str) -> Option<&str> {
    let pattern = regex!(
        r"(--[\w-]+)[^\n]{0,30}(?:expected one argument|requires an argument|argument missing)"
    );
    Some(pattern.captures(output)?.get(1)?.as_str())
}

pub fn value(name: &str, output: &str, facts: &Facts) -> String {
    let mut after_name = output
        .match_indices(name)
        .map(|(at, _)| &output[at + name.len()..]);
    if let Some(found) =
        after_name.find_map(|rest| regex!(r"^[ =][{\[]([\w-]+[,|][\w,|-]+)[}\]]").captures(rest))
    {
        let mut choices = found[1].split([',', '|']);
        return choices
            .clone()
            .find(|choice| *choice == "stdio")
            .or(choices.next())
            .unwrap_or_default()
            .to_owned();
    }
    placeholder::value_for(name, facts.readme.flag_value(name), facts.package())
}

/// The exact words of argparse, click, commander, yargs, cobra and clap.
fn named_by_parser(output: &str) -> Vec<String> {
    let items = |pattern: &regex::Regex| -> Vec<&str> {
        let lists = pattern
            .captures_iter(output)
            .filter_map(|found| found.get(1));
        lists
            .flat_map(|list| list.as_str().split([',', '\n']))
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .collect()
    };
    let spelled = [
        items(regex!(r"the following arguments are required: ([^\n]+)")),
        items(regex!(r"one of the arguments (\S+) [^\n]*is required")),
        items(regex!(r"Missing (?:option|argument) '([^\n]+)'")),
        items(regex!(
            r"required option '(?:-\w, )?([^'\n]+)' not specified"
        )),
        items(regex!(r"missing required argument '([^'\n]+)'")),
        items(regex!(
            r"required arguments were not provided:\n((?: +[^\n]+\n?)+)"
        )),
    ];
    let name = |item: &str| {
        flags_in(item)
            .next()
            .or(regex!(r"-?\w[\w-]*").find(item).map(|found| found.as_str()))
            .map(str::to_owned)
    };
    let bare = [
        items(regex!(r"Missing required arguments?: ([^\n]+)")),
        items(regex!(r"required flag\(s\) ([^\n]+) not set")),
    ];
    let flags = bare
        .concat()
        .into_iter()
        .filter_map(name)
        .map(|name| format!("--{}", name.trim_start_matches('-')));
    let names = spelled.concat().into_iter().filter_map(name).chain(flags);
    names.filter(|name| !is_command_slot(name)).collect()
}

fn is_command_slot(name: &str) -> bool {
    matches!(
        name.to_lowercase().as_str(),
        "command" | "cmd" | "subcommand" | "options" | "args" | "action"
    )
}

fn flags_in(text: &str) -> impl Iterator<Item = &str> {
    let flags = regex!(r"(?:^|[^\w-])(--[A-Za-z][\w-]{0,60})")
        .captures_iter(text)
        .map(|found| found.extract::<1>().1[0]);
    flags.filter(|flag| !matches!(*flag, "--help" | "--version") && !flag.starts_with("--trace-"))
}

fn flag_with_value(flag: &str, output: &str, facts: &Facts) -> Vec<String> {
    let shown_with_value = output
        .match_indices(flag)
        .any(|(at, _)| regex!(r"^(=| <| [A-Z_]{3,}\b| \{)").is_match(&output[at + flag.len()..]));
    let takes_value = shown_with_value
        || facts.readme.flag_value(flag).is_some()
        || placeholder::by_name(flag, "").is_some();
    [flag.to_owned()]
        .into_iter()
        .chain(takes_value.then(|| value(flag, output, facts)))
        .collect()
}

/// What a usage line shows outside square brackets.
fn from_usage(output: &str, facts: &Facts) -> Option<Vec<String>> {
    let line = regex!(r"(?i)usage:\s*([^\n]+)")
        .captures(output)?
        .get(1)?
        .as_str();
    let required = regex!(r"\[[^\]]*\]+").replace_all(line, "");
    let mut args = Vec::new();
    for slot in regex!(r"(?:(--[\w-]+)[ =])?<([^<>|]+)>|(?:(--[\w-]+)[ =]| )([A-Z][A-Z_]{2,})\b")
        .captures_iter(&required)
    {
        let name = slot.get(2).or(slot.get(4))?.as_str();
        let flag = slot.get(1).or(slot.get(3)).map(|flag| flag.as_str());
        if args.len() <= MAX_ARGUMENTS && !is_command_slot(name) {
            args.extend(flag.map(str::to_owned));
            args.push(value(
                flag.filter(|flag| placeholder::by_name(flag, "").is_some())
                    .unwrap_or(name),
                output,
                facts,
            ));
        }
    }
    (1..=MAX_ARGUMENTS).contains(&args.len()).then_some(args)
}
