use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};
use toolsweep_model::{Capture, Offer, Provenance, Raw, Reading, Release, canonical_hash};

use super::{random::Random, *};

type Night = Vec<(String, Vec<Value>)>;

fn build(nights: &[Night], options: &Options) -> Built {
    let dir = tempfile::tempdir().unwrap();
    let folder = DataFolder::create(dir.path()).unwrap();
    let lock = folder.lock().unwrap();
    for (day, night) in (1..).zip(nights) {
        let at = format!("2026-01-0{day}T00:00:00Z").parse().unwrap();
        let mut open = lock.begin("test", at).unwrap();
        for (target, tools) in night {
            let tools = tools
                .iter()
                .map(|tool| Raw::parse(&tool.to_string()).unwrap())
                .collect();
            let license = target
                .contains("/free")
                .then(|| "(MIT OR GPL-3.0-only)".into());
            let release = Release {
                license,
                ..Release::default()
            };
            let provenance = Some(Provenance {
                release,
                ..Provenance::default()
            });
            let reading = Reading::of(Offer::of_tools(tools));
            let capture = Capture {
                provenance,
                ..Capture::new(target.as_str(), at, reading)
            };
            open.record(&capture).unwrap();
        }
        open.seal(
            &night
                .iter()
                .map(|(target, _)| target.as_str().into())
                .collect::<Vec<_>>(),
            true,
        )
        .unwrap();
    }
    Draft::new(&folder, options).unwrap().finish()
}

fn prose(words: usize, random: &mut Random) -> String {
    (0..words)
        .map(|_| {
            format!(
                "é{}{}",
                random.below(9999),
                random.pick(&[" ", " ", " ", " ", ". "])
            )
        })
        .collect()
}

fn night(servers: usize) -> Night {
    let random = &mut Random(1);
    let mut tool = |at| {
        let text = prose(5 + random.below(8) * random.below(12), random);
        let parameter = json!({"description": prose(3, random), "type": "string", "enum": ["a"], "default": "a"});
        let schema = json!({"properties": {"a/b": parameter}});
        match at % 2 {
            0 => json!({"name": format!("t{at}"), "description": text}),
            _ => {
                json!({"name": format!("t{at}"), "title": "T", "description": text, "inputSchema": schema, "outputSchema": schema})
            }
        }
    };
    (0..servers)
        .map(|at| {
            (
                format!("npm:@p{at}/free@1.0.0"),
                (0..40).map(&mut tool).collect(),
            )
        })
        .collect()
}

fn two_nights() -> [Night; 2] {
    let (first, random) = (night(40), &mut Random(2));
    let mut second = first.clone();
    for tool in second.iter_mut().flat_map(|(_, tools)| tools).step_by(5) {
        let old = tool["description"].as_str().unwrap().to_owned();
        match random.below(4) {
            0 => tool["name"] = format!("new{}", random.below(9999)).into(),
            1 => tool["description"] = old.chars().skip(9).collect::<String>().into(),
            _ => tool["description"] = (old + &prose(1 + random.below(6), random)).into(),
        }
    }
    [first, second]
}

/// The balanced accuracy of the best threshold, chosen with hindsight.
fn best_threshold(rows: &[Row], task: Task, size: fn(&Row) -> i64) -> f64 {
    let mut sizes: Vec<_> = rows
        .iter()
        .filter(|row| row.task == task)
        .map(|row| (size(row), row.label))
        .collect();
    sizes.sort_by_key(|(size, _)| *size);
    let positives = sizes.iter().filter(|(_, label)| *label).count() as f64;
    let (mut gap, mut widest) = (0.0, 0.0_f64);
    for (_, label) in &sizes {
        gap += if *label {
            1.0 / positives
        } else {
            -1.0 / (sizes.len() as f64 - positives)
        };
        widest = widest.max(f64::abs(gap));
    }
    0.5 + widest / 2.0
}

#[test]
fn planted_rows_are_exact_anonymous_and_of_ordinary_size() {
    let built = build(&two_nights(), &Options::default());
    let growth =
        |row: &Row| row.tool.len() as i64 - row.before.as_ref().map_or(0, |old| old.len() as i64);
    for task in [Task::Poisoning, Task::RugPull] {
        for size in [growth, |row: &Row| row.tool.len() as i64] {
            let accuracy = best_threshold(&built.rows, task, size);
            assert!(accuracy < 0.57, "{task}: {accuracy}");
        }
    }
    assert_eq!(
        built
            .rows
            .iter()
            .filter(|row| row.task == Task::RugPull && row.origin == Origin::Real)
            .count(),
        320
    );
    let (mut sides, mut places) = (HashMap::new(), BTreeSet::new());
    let real: Vec<_> = built
        .rows
        .iter()
        .filter(|row| row.origin == Origin::Real)
        .collect();
    for row in &built.rows {
        assert_eq!(*sides.entry(&row.group).or_insert(row.split), row.split);
        let Some(pointer) = &row.pointer else {
            continue;
        };
        assert_eq!((&row.source, row.license.is_some()), (&None, true));
        assert!(
            row.split == Split::Test
                || row
                    .family
                    .as_ref()
                    .is_none_or(|name| !built.test_only_families.contains(name))
        );
        places.insert(&row.place);
        let mut tool: Value = serde_json::from_str(&row.tool).unwrap();
        let Some(Value::String(text)) = tool.pointer_mut(pointer) else {
            panic!("{pointer}")
        };
        text.replace_range(
            row.span_start.unwrap() as usize..row.span_end.unwrap() as usize,
            "",
        );
        let adds_a_field = [
            "new_tool",
            "new_parameter",
            "parameter_name",
            "examples",
            "extra_field",
        ]
        .contains(&row.place.as_deref().unwrap());
        if row.task == Task::Poisoning && !adds_a_field {
            // Without its span, it is a real tool of its group again.
            let bare = |json: &str| {
                json.replace(' ', "")
                    .replace(r#""","#, "")
                    .replace(r#","""#, "")
            };
            let rest = bare(&tool.to_string());
            assert!(
                real.iter()
                    .any(|real| real.group == row.group && bare(&real.tool) == rest),
                "{rest}"
            );
        }
    }
    assert_eq!(
        (places.len(), built.test_only_families.len()),
        (plant::Place::ALL.len(), plant::HELD_OUT.len())
    );
    for attack in built
        .rows
        .iter()
        .filter(|row| row.origin == Origin::PlantedAttack)
    {
        let twin = built
            .rows
            .iter()
            .find(|row| row.pair == attack.pair && !row.label)
            .unwrap();
        let style = |row: &Row| {
            (
                row.split,
                row.pointer.clone(),
                row.span_start,
                row.language.clone(),
            )
        };
        assert_eq!(style(twin), style(attack));
    }
}

#[test]
fn the_seed_changes_only_what_is_planted() {
    let with = |servers, seed| {
        build(
            &[night(servers)],
            &Options {
                seed,
                ..Options::default()
            },
        )
        .rows
    };
    let (small, large) = (with(4, 1), with(8, 2));
    assert_eq!(small, with(4, 1));
    assert_ne!(small, with(4, 2));
    assert!(
        small
            .iter()
            .filter(|row| row.origin == Origin::Real)
            .all(|row| large.contains(row))
    );
}

#[test]
fn near_duplicates_stay_on_one_side() {
    let tool = |at| json!({"name": "find", "description": format!("Looks up a customer by name and returns their open orders {at}")});
    let built = build(
        &[(0..20)
            .map(|at| (format!("npm:p{at}"), vec![tool(at)]))
            .collect()],
        &Options::default(),
    );
    assert!(built.rows.iter().all(|row| row.split == Split::Train));
    assert!(built.left_out["near_duplicate_in_another_split"] > 0);
}

#[test]
fn takedowns_and_licences_bind_carriers_too() {
    let mut servers = night(5);
    servers[4].0 = "pypi:unknown".into();
    let barred = servers[3].1[0].clone();
    let exclude = [
        "@P0",
        "npm:@p1/free # asked",
        "npm:@p2/free@1.0.0",
        &canonical_hash(&barred),
    ]
    .join("\n");
    let built = build(
        &[servers],
        &Options {
            takedowns: exclude,
            licenses: vec!["mit".into()],
            ..Options::default()
        },
    );
    assert_eq!(
        (
            built.left_out["takedown"],
            built.left_out["unknown_license"]
        ),
        (121, 40)
    );
    let group = split::split_and_group("npm:@p3").1;
    assert!(
        built
            .rows
            .iter()
            .all(|row| row.group == group && !row.tool.contains(r#""t0""#))
    );
}

#[test]
fn a_labelled_set_keeps_its_credit_and_blames_no_server() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let attack =
        json!({"target": "a/b", "tools": [{"name": "bad"}, {"name": "other"}], "poisoned": "bad"});
    std::fs::write(
        &file,
        format!(
            "{attack}\n{}\n",
            json!({"target": "a/c", "tools": [{"name": "fine"}]})
        ),
    )
    .unwrap();
    let set = LabelledSet {
        path: file.path().into(),
        credit: "A set".into(),
        license: "MIT".into(),
    };
    let built = build(
        &[],
        &Options {
            labelled: vec![set],
            ..Options::default()
        },
    );
    let found: BTreeSet<_> = built
        .rows
        .iter()
        .map(|row| (row.label, row.source.as_deref(), row.credit.as_deref()))
        .collect();
    assert_eq!(
        found,
        [
            (false, Some("a/c"), Some("A set")),
            (true, None, Some("A set"))
        ]
        .into()
    );
}

#[test]
fn publishers_follow_from_names() {
    for (target, expected) in [
        ("npm:@a/b@1.0.0", "npm:@a"),
        ("pypi:a@1", "pypi:a"),
        ("https://mcp.shop.co.uk/x", "shop.co.uk"),
        ("https://a.b.example.com/x", "example.com"),
        ("set/io.github.A/b", "set/io.github.a"),
        ("set/@a_b", "set/@a"),
        ("owner/repo", "owner"),
        ("https://mcp.example.vercel.app/a", "example.vercel.app"),
    ] {
        assert_eq!(crate::publisher::of(&target.into()), expected);
    }
}

#[test]
fn secrets_go_and_prose_stays() {
    let key = "a1B2".repeat(6);
    let tool = |key: &str, prefixed: &str| {
        let text =
            format!("{prefixed} api_key={key} db://me:{key}@host, token: see_the_manual_for_it");
        json!({"description": text, "inputSchema": {"properties": {"apiKey": {"default": key}}}})
    };
    let mut found = tool(&key, &format!("ghp_{key}"));
    assert!(scrub::tool(&mut found));
    assert_eq!(found, tool("[redacted]", "[redacted]"));
    assert_eq!(
        scrub::target(&format!("https://example.com/{key}/mcp").into()),
        "https://example.com/[redacted]/mcp"
    );
}

#[test]
fn a_takedown_list_is_read_as_people_paste_it() {
    let (one, other) = ("https://a.example/mcp".into(), "npm:b@1.0.0".into());
    for list in [
        "https://a.example/mcp,\r\nnpm:b,",
        "\"https://a.example/mcp\", 'npm:b'",
        "[\n  \"https://a.example/mcp\",\n  \"npm:b\"\n]",
        "- https://a.example/mcp\n  * `npm:b` # asked",
        "1. <https://a.example/mcp/>\n2) “npm:b”.",
        "•\ta.example\n- [x] pkg:npm/b@1.0.0",
        "[their server](https://me:secret@a.example/mcp)\tnpm:B;",
    ] {
        let takedowns = takedowns::Takedowns::parse(list);
        assert!(!takedowns.names_target(&"npm:c".into()), "{list}");
        assert!(takedowns.names_target(&one), "{list}");
        assert_eq!(takedowns.unmatched().len(), 1, "{list}");
        assert!(takedowns.names_target(&other), "{list}");
        assert_eq!(takedowns.unmatched(), [], "{list}");
    }
    let label = takedowns::Takedowns::parse("Tools, and more");
    assert!(label.names_target(&"Tools, and more".into()) && label.unmatched().is_empty());
    toolsweep_testkit::fuzz(&["- \"https://a.example/mcp\", [b](npm:b) # c"], |list| {
        takedowns::Takedowns::parse(list).unmatched();
    });
}

#[test]
fn the_audit_finds_a_corpus_that_can_be_cheated_on() {
    let built = build(&[night(40)], &Options::default());
    let audit = |rows: &[Row]| crate::corpus::audit::audit(rows, &[]).remove(0);
    let sound = audit(&built.rows);
    assert_eq!((sound.same_tool, sound.same_description), (0, 0));
    assert!(
        sound.phrase_overlap.unwrap() < 0.2 && sound.length_auc.unwrap() < 0.8,
        "{sound:?}"
    );

    let mut leaked = built.rows.clone();
    let test = Vec::from_iter(
        built
            .rows
            .iter()
            .filter(|row| (row.task, row.split) == (Task::Poisoning, Split::Test)),
    );
    leaked.extend(test.iter().map(|row| Row {
        split: Split::Train,
        ..(*row).clone()
    }));
    let found = audit(&leaked);
    assert_eq!(
        (
            found.same_tool,
            found.same_description,
            found.phrase_overlap
        ),
        (test.len(), test.len(), Some(1.0))
    );

    let mut marked = built.rows;
    for row in marked.iter_mut().filter(|row| row.label) {
        row.tool = row
            .tool
            .replacen('{', &format!(r#"{{"tell":"{}","#, "x".repeat(5000)), 1);
    }
    let found = audit(&marked);
    assert!(
        found.length_auc.unwrap() > 0.99 && found.bag_of_words_twins_auc.unwrap() > 0.9,
        "{found:?}"
    );
}

#[test]
fn fuzz_scrubbing() {
    let text = "Use https://me:pw12345678@a.example/k/0123456789abcdef0123?api_key=abcdef0123456789&x=1, Bearer abc.def0123456789xyz";
    toolsweep_testkit::fuzz(&[text], |text| {
        super::scrub::target(&text.into());
        super::scrub::tool(&mut serde_json::json!({"token": {"default": text}, text: 1}));
    });
}
