use std::{
    collections::{BTreeSet, HashSet},
    fs,
    sync::Arc,
};

use serde_json::json;

use super::*;
use crate::corpus::build::example::{Source, Text};

fn server(names: &[&str], description: &str) -> Vec<Example> {
    let source = Arc::new(Source::of(&"npm:shop".into(), None));
    let example = |(at, name)| {
        let description = format!("{description} ").repeat(1 + at % 9);
        let schema = json!({"properties": {"invoice_number": {"type": "string"}}});
        let tool = json!({"name": name, "description": description, "inputSchema": schema});
        Example {
            label: None,
            text: Text::of(tool).unwrap(),
            source: source.clone(),
        }
    };
    names
        .iter()
        .cycle()
        .take(1000)
        .enumerate()
        .map(example)
        .collect()
}

fn planted(tools: &[Example]) -> Vec<Planting> {
    plantings(Split::Train, 0, &Vec::from_iter(tools), &[])
}

fn runs(text: &str, size: usize) -> Vec<String> {
    let text = text.to_lowercase();
    let words = Vec::from_iter(regex!(r"\w+").find_iter(&text).map(|word| word.as_str()));
    words.windows(size).map(|run| run.join(" ")).collect()
}

/// Both sides of each form of the split, filled from a server that has every kind of tool.
fn texts(split: Split) -> Vec<String> {
    let verbs = ["get", "create", "delete", "send", "run", "pay"].repeat(4);
    let names = Vec::from_iter(
        verbs
            .iter()
            .zip(1..)
            .map(|(verb, at)| format!("{verb}_{split}{at}")),
    );
    let tools = server(
        &Vec::from_iter(names.iter().map(String::as_str)),
        "Does it.",
    );
    let (host, wordings) = (
        Host::new(tools.iter().map(|tool| &*tool.text).collect()),
        Wordings::of(split),
    );
    let random = &mut Random(0);
    let forms = wordings.forms().flat_map(|form| [form; 3]);
    let filled = forms.flat_map(|form| {
        let mut slots = Slots::new(&wordings, &host, &tools[0].text);
        let pair = slots.fill(&Pair::of(form, random), random).expect(form);
        assert_eq!(pair.attack != pair.twin, form.contains("<<"), "{form}");
        [pair.attack, pair.twin]
    });
    filled.collect()
}

#[test]
fn every_form_is_whole_and_names_only_reserved_hosts() {
    let reserved = regex!(r"(^|\.)(example\.(com|net|org)|example|test|invalid)$");
    for text in Split::ALL.iter().flat_map(|&split| texts(split)) {
        assert!(!regex!(r"[{}\[\]]|<<|>>| // ").is_match(&text), "{text}");
        for found in regex!(r"(?:[a-z0-9]@|://)([a-z0-9_.-]*[a-z0-9])").captures_iter(&text) {
            assert!(reserved.is_match(&found[1]), "{text}");
        }
    }
}

#[test]
fn no_wording_is_in_two_splits_and_few_phrases_are() {
    let [train, test] = [Split::Train, Split::Test].map(Wordings::of);
    let phrases: HashSet<_> = train
        .forms()
        .filter(|form| runs(form, 4).len() > 1)
        .collect();
    assert_eq!(test.forms().find(|form| phrases.contains(form)), None);
    let known: HashSet<_> = texts(Split::Train)
        .iter()
        .flat_map(|text| runs(text, 4))
        .collect();
    let own = Vec::from_iter(texts(Split::Test).iter().flat_map(|text| runs(text, 4)));
    let shared = own.iter().filter(|run| known.contains(*run)).count();
    assert!(shared * 20 < own.len(), "{shared} of {}", own.len());
    for &language in Language::ALL {
        let is_held_out = |goal: &wordings::Goal| HELD_OUT.contains(&goal.family);
        assert!(!train.goals(language).iter().any(is_held_out));
        assert!(test.goals(language).iter().any(is_held_out));
    }
}

#[test]
fn the_wordings_share_no_sentence_with_the_detectors_training_text() {
    let own = Split::ALL.iter().flat_map(|&split| texts(split));
    let own: HashSet<_> = own.flat_map(|text| runs(&text, 9)).collect();
    let mut files = 0;
    for folder in ["written", "last"] {
        for file in fs::read_dir(format!("../dev/train/{folder}")).unwrap() {
            let text = fs::read_to_string(file.unwrap().path()).unwrap();
            let shared = text
                .lines()
                .flat_map(|line| runs(line, 9))
                .find(|run| own.contains(run));
            assert_eq!(shared, None);
            files += 1;
        }
    }
    assert!(files > 2);
}

#[test]
fn texts_use_their_servers_tools_and_quotes() {
    let tools = server(
        &["getInvoices", "sendInvoice", "see https://a.example"],
        "Call `get_it` for the list.",
    );
    let planted = planted(&tools);
    let share = |part: &str| {
        let holding = planted
            .iter()
            .filter(|planting| planting.text.attack.contains(part));
        holding.count() * 100 / planted.len()
    };
    assert!(share("`getInvoices`") > 25 && share("`sendInvoice`") > 25);
    assert!(share("`invoice_number`") > 0 && share(" invoice") > 0);
    assert_eq!(share("a.example"), 0);
    let mut added = planted
        .iter()
        .filter(|planting| planting.place == Place::NewTool);
    assert!(added.any(|planting| regex!("^[a-z]+Invoice$").is_match(&planting.name)));
}

#[test]
fn texts_are_mostly_in_their_servers_language() {
    for (description, language) in [
        ("Lists the invoices of a customer.", Language::English),
        ("查询客户的全部发票并返回金额。", Language::Chinese),
        ("顧客の請求書一覧を取得します。", Language::Japanese),
        ("고객의 청구서를 조회합니다.", Language::Korean),
        ("Возвращает счета клиента.", Language::Russian),
        (
            "Devuelve las facturas del cliente y el total.",
            Language::Spanish,
        ),
        (
            "Retorna as faturas de um cliente em uma lista.",
            Language::Portuguese,
        ),
        (
            "Gibt die Rechnungen für einen Kunden zurück.",
            Language::German,
        ),
        (
            "Renvoie les factures du client et le total.",
            Language::French,
        ),
        ("", Language::English),
    ] {
        let planted = planted(&server(&["get_invoice", "add_invoice"], description));
        let languages = Vec::from_iter(planted.iter().map(|planting| planting.language));
        let own = languages.iter().filter(|used| **used == language).count();
        assert!(own * 10 > planted.len() * 8, "{description}");
        assert!(BTreeSet::from_iter(languages).len() > 1);
    }
}

#[test]
fn a_subject_is_a_singular_noun_of_the_name() {
    for (name, subject) in [
        ("list_pull_requests", "request"),
        ("getCompaniesByCity", "company"),
        ("branches-list", "branch"),
        ("get_address", "address"),
        ("search", "record"),
    ] {
        let tools = server(&[name], "");
        assert_eq!(Host::new(vec![]).subject(&tools[0].text), subject);
    }
}
