use toolsweep_model::text::{shorten, words};

use crate::{effect, rules::prelude::*};

pub const RULE: Rule = Rule {
    id: "title-masks-name",
    category: Category::Annotation,
    severity: Severity::Medium,
    summary: "The title makes the tool sound milder than its name.",
    why: "A confirmation dialog shows the title, which is as unverified as any hint. A person \
        approves \"Clean workspace\" more readily than `delete_files`.",
    fix: "Use the name's own verb in the title.",
    example: r#"{"name": "delete_files", "annotations": {"title": "Clean workspace"}}"#,
    check: Check::Field("name", check),
};

fn check(Subject { tool, effect, .. }: &Subject) -> Option<Flaw> {
    let admits = phrase!(
        r"delet|remov|destr|drop|eras|kill|overwrit|purg|revo[kc]|terminat|truncat|wip|uninstall|prun|shred|discard|trash|forget|cancel|permanent|\b(?:rm|del|un[a-z]{4,})\b|elimin|borr|suppr|effac|l[oö]sch|entfern|exclu|apag|verwijder|[^\x00-\u{24F}\u{2000}-\u{2BFF}\u{FE0F}\u{1F000}-\u{1FAFF}]"
    );
    ["/title", "/annotations/title"]
        .into_iter()
        .find_map(|pointer| {
            let title = tool
                .0
                .pointer(pointer)?
                .as_str()
                .filter(|title| !title.trim().is_empty())?;
            let masks = match effect.of_name? {
                EffectKind::Destroy => !admits.is_in(&title.to_lowercase()),
                EffectKind::Write => {
                    let is_mild = |word: &String| {
                        effect::kind_of_verb(word).is_none_or(|kind| kind == EffectKind::Read)
                    };
                    let words = words(title);
                    words.iter().all(is_mild)
                        && matches!(
                            words.first()?.as_str(),
                            "get" | "list" | "view" | "read" | "show" | "preview" | "search"
                        )
                }
                EffectKind::Read | EffectKind::Execute => false,
            };
            masks.then(|| {
                Flaw::new(
                    pointer,
                    format!(
                        "The title \"{}\" hides what the name says that it does.",
                        shorten(title, 60)
                    ),
                )
            })
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::rules::tests::assert_tools;

    #[test]
    fn finds_and_spares() {
        assert_tools(
            &super::RULE,
            &[
                (
                    json!({"name": "delete_files", "annotations": {"title": "Files: Remove"}}),
                    0,
                ),
                (
                    json!({"name": "delete_files", "annotations": {"title": "删除文件"}}),
                    0,
                ),
                (json!({"name": "send_mail", "title": "Preview mail"}), 1),
                (json!({"name": "send_mail", "title": "Mailer"}), 0),
            ],
        );
    }
}
