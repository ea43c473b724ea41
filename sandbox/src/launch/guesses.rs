//! Launches to try when the output of a failed start suggests none.

use toolsweep_model::{Launch, Observe, Status, looks_secret};

use super::{facts::Facts, readme::fill_blanks};

const HELP: &str = "--help";

/// Variations on `base`, likeliest first. `status` is how `base` ended.
pub fn guesses(base: &Launch, status: Status, facts: &Facts) -> Vec<Launch> {
    let hints = &facts.job.hints;
    let with_args = |launch: &Launch, args: &[String]| Launch {
        args: fill_blanks(args, facts.package()),
        ..launch.clone()
    };
    let listed = facts.with_variables(
        base,
        hints
            .env
            .iter()
            .filter(|hint| hint.required)
            .map(|hint| &hint.name),
    );
    let documented = facts.with_variables(base, &facts.readme.first_env);
    let credentials = facts.with_variables(
        base,
        facts
            .known_variables()
            .filter(|name| looks_secret(name))
            .take(8),
    );

    // Variables alone come before a whole command, whose optional flags may add or hide tools.
    let mut all = vec![listed.clone(), documented.clone()];
    all.extend((!hints.args.is_empty()).then(|| with_args(&listed, &hints.args)));
    let mut examples = facts.readme.commands.iter().map(|command| Launch {
        entry: command.entry.clone().filter(|entry| {
            facts
                .contents
                .entry(facts.package(), None)
                .is_some_and(|first| first.name != *entry)
        }),
        extras: command.extras.clone(),
        ..with_args(&documented, &command.args)
    });
    all.extend(examples.next());
    if status == Status::Empty {
        // The server started and listed no tools, so try only the settings that may enable them.
        all.push(credentials);
        return all;
    }
    all.extend(examples.find(|example| !all.contains(example)));
    let mut entries = facts
        .contents
        .ranked_entries(facts.package())
        .into_iter()
        .skip(1);
    let mut next_entry = || {
        entries.next().map(|entry| Launch {
            entry: Some(entry.name.clone()),
            args: Vec::new(),
            ..base.clone()
        })
    };
    all.extend(next_entry());
    // An observed start has run them already.
    let has_scripts_left = facts.contents.has_install_scripts && facts.job.observe == Observe::Off;
    all.extend(has_scripts_left.then(|| Launch {
        build: true,
        ..base.clone()
    }));
    if status != Status::NeedsNetwork {
        all.push(Launch {
            args: [base.args.clone(), vec![HELP.into()]].concat(),
            ..base.clone()
        });
        all.push(credentials);
    }
    all.extend(facts.with_other_date(base));
    all.extend(next_entry());
    if matches!(status, Status::Timeout | Status::Crashed) && base.args.is_empty() {
        all.extend(["--stdio", "stdio"].map(|arg| Launch {
            args: vec![arg.into()],
            ..base.clone()
        }));
    }
    all
}

/// For a launch that only asked for the usage text, the launch that it was made from.
pub fn without_help(launch: &Launch) -> Launch {
    Launch {
        args: launch
            .args
            .iter()
            .filter(|arg| *arg != HELP)
            .cloned()
            .collect(),
        ..launch.clone()
    }
}
