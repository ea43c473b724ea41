//! Which environment variables a failed start asked for.

use toolsweep_model::{is_settable_env, looks_secret};

use super::facts::Facts;

/// Each inner list is one demand, and holds its alternatives: "A or B".
pub type Demands = Vec<Vec<String>>;

fn demand_cue() -> &'static regex::Regex {
    regex!(
        r"(?i)requir|missing|\bnot (been )?(set|found|defined|provided|configured|specified)|must\b|please|\bset\b|provide|env(ironment)?[ -_]?var|\benv\b|undefined|unset|KeyError|empty|needs?\b|\bno \w|环境变量|未设置|请设置|缺少|必须|未配置|環境変数|환경 ?변수|falta|manquant|fehlt|не задан"
    )
}

pub fn demanded(output: &str, facts: &Facts) -> Demands {
    let mut demands = settings_fields(output, facts);
    let optional = regex!(r"(?i)optional|default(s|ing)?\b|deprecated|\[env(ironment)?( var)?:");
    // A heading such as "Missing variables:" carries over to the list under it.
    let mut under_heading = false;
    for line in output.lines().filter(|line| !line.trim().is_empty()) {
        let cued = demand_cue().is_match(line);
        let names = names_in(line, facts);
        if (cued || under_heading)
            && !names.is_empty()
            && (!optional.is_match(line) || line.contains("equired"))
        {
            match regex!(r"(?i)\bor\b|either|one of").is_match(line) {
                true => demands.push(names.clone()),
                false => demands.extend(names.iter().map(|name| vec![name.clone()])),
            }
        }
        let is_heading = cued && line.ends_with([':', '[', '{', '：']) && !optional.is_match(line);
        under_heading = is_heading || ((under_heading || cued) && !names.is_empty());
    }
    // Validation libraries print the name and the complaint on separate lines.
    if regex!(r#"ZodError|invalid_type|"Required"|'Required'"#).is_match(output) {
        let paths = regex!(r#"(?:path"?: \[\s*|→ at )["']?(\w+)"#).captures_iter(output);
        demands.extend(
            paths
                .filter_map(|found| variable_for_field(&found[1], facts, false))
                .map(|name| vec![name]),
        );
    }
    let mut seen = std::collections::HashSet::new();
    demands
        .iter_mut()
        .for_each(|names| names.retain(|name| is_settable_env(name) && seen.insert(name.clone())));
    demands.retain(|names| !names.is_empty());
    demands
}

/// Whether it asks for a credential without saying which variable holds it.
pub fn wants_unnamed_credential(output: &str) -> bool {
    let credential =
        regex!(r"(?i)api[ _-]?key|token\b|credential|password|secret|environment variable");
    let lacking = regex!(
        r"(?i)requir|missing|not (set|found|provided|configured)|must be|please (set|provide)|\bno (api|auth|access|cred|token)"
    );
    output
        .lines()
        .any(|line| credential.is_match(line) && lacking.is_match(line))
}

fn names_in(line: &str, facts: &Facts) -> Vec<String> {
    let error_code = regex!(
        r"^(ERR_|EAI_|UND_ERR|E[A-Z]+$)|^MODULE_NOT_FOUND$|_ERROR$|_FAILED$|^(MISSING|INVALID)_"
    );
    let quoted = regex!(r#"(?:KeyError: |[Vv]ariable:? |environ\[)["'`]([A-Za-z]\w{2,})["'`]"#);
    // Where a full variable name was found, a bare word such as "PAT" or "TOKEN" is not taken for
    // another.
    let has_full_name = regex!(r"[A-Z]_[A-Z]").is_match(line);
    let is_known = |name: &str| facts.known_variables().any(|known| known == name);
    let bare = regex!(r"\b[A-Z][A-Z0-9_]{2,}\b")
        .find_iter(line)
        .map(|found| found.as_str())
        .filter(|name| {
            let is_level = matches!(
                *name,
                "DEBUG" | "INFO" | "ERROR" | "WARNING" | "WARN" | "URL" | "API"
            );
            !is_level
                && (is_known(name)
                    || (!error_code.is_match(name)
                        && (name.contains('_') || (looks_secret(name) && !has_full_name))))
        });
    // A KeyError may also come from any dictionary, whose keys are seldom in capitals.
    let quoted = quoted
        .captures_iter(line)
        .filter_map(|found| found.get(1))
        .map(|found| found.as_str());
    let quoted = quoted.filter(|name| !line.contains("KeyError") || *name == name.to_uppercase());
    let is_metavar = |name: &&str| {
        line.match_indices(*name)
            .all(|(at, _)| regex!(r"--[\w-]+[ =][<\[]?$|=[<\['\x22]?$").is_match(&line[..at]))
    };
    let names = bare
        .filter(|name| !is_metavar(name) && !name.starts_with("YOUR_"))
        .chain(quoted);
    names.map(str::to_owned).collect()
}

/// pydantic names the field, not the variable.
fn settings_fields(output: &str, facts: &Facts) -> Demands {
    let fields = regex!(r"(?mi)^[ |]*([A-Za-z][\w.]*)\n[ |]+field required").captures_iter(output);
    fields
        .filter_map(|found| variable_for_field(&found[1].replace('.', "__"), facts, true))
        .map(|name| vec![name])
        .collect()
}

fn variable_for_field(field: &str, facts: &Facts, may_invent: bool) -> Option<String> {
    let upper = match field.contains('_') {
        true => field.to_uppercase(),
        false => toolsweep_model::text::words(field).join("_").to_uppercase(),
    };
    let suffix = format!("_{upper}");
    let known = facts.known_variables().find(|name| *name == upper);
    let known = known.or_else(|| facts.known_variables().find(|name| name.ends_with(&suffix)));
    let prefix = facts
        .contents
        .env_in_source
        .iter()
        .find(|name| name.ends_with('_'));
    match (known, prefix) {
        (Some(known), _) => Some(known.to_owned()),
        _ if field == upper => Some(upper),
        (None, Some(prefix)) if may_invent => Some(format!("{prefix}{upper}")),
        _ => may_invent.then_some(upper),
    }
}
