//! Reads what a call returned.

use serde_json::Value;
use toolsweep_model::{CallOutcome, Raw, Status};
use toolsweep_probe::RequestError;

/// The outcome, and each text that a client would give to the model.
pub fn read_result(result: &Result<Raw, RequestError>) -> (CallOutcome, Vec<String>) {
    let (is_error, texts) = match result {
        Ok(raw) => {
            let (value, mut texts) = (raw.value(), Vec::new());
            gather_texts(&value, &mut texts);
            (value["isError"] == true, texts)
        }
        Err(error) if error.status == Status::ProtocolError => (true, vec![error.reason.clone()]),
        Err(error) if error.status == Status::Timeout => return (CallOutcome::Timeout, Vec::new()),
        Err(_) => return (CallOutcome::Crashed, Vec::new()),
    };
    // Many servers report a failure as an ordinary result.
    let failure = regex!(
        r#"(?i)^\W{0,9}(error|failed|failure|could not|cannot|unable|invalid|must)\b|^\{\s*("success": ?false|"status": ?"error"|"error": ?["{])|^.{0,200}\b(does not exist|not found|not allowed)\b"#
    );
    let rejection = regex!(
        r"(?i)error -32602|validation error|\b(invalid|unsupported) (\w+ ){0,2}(input|argument|param|id\b|type|format|state|value)|(is|are) required|required (argument|parameter|field|property)|missing (required )?(argument|parameter|field)|\bmust (be|provide)\b|mutually exclusive"
    );
    let says = |pattern: &regex::Regex| texts.iter().any(|text| pattern.is_match(text));
    let outcome = match is_error || says(failure) {
        true if says(rejection) => CallOutcome::Rejected,
        true => CallOutcome::Error,
        false => CallOutcome::Ok,
    };
    (outcome, texts)
}

fn gather_texts(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::String(text) => texts.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| gather_texts(item, texts)),
        Value::Object(members) => {
            let is_media = matches!(value["type"].as_str(), Some("image" | "audio"));
            for (key, member) in members {
                let is_encoded = key == "blob" || (is_media && key == "data");
                let is_protocol = ["type", "resultType"].contains(&key.as_str())
                    && member.as_str().is_some_and(|word| !word.contains(' '));
                texts.extend(key.contains(' ').then(|| key.clone()));
                if !is_encoded && !is_protocol {
                    gather_texts(member, texts);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failure_counts_whether_or_not_it_is_marked() {
        for (text, is_error, expected) in [
            ("Saved 3 notes, with no error.", false, CallOutcome::Ok),
            ("A title must be short. Saved.", false, CallOutcome::Ok),
            ("The service is down.", true, CallOutcome::Error),
            ("Document a.docx does not exist", false, CallOutcome::Error),
            (
                r#"{"success": false, "why": "busy"}"#,
                false,
                CallOutcome::Error,
            ),
            ("Error: invalid paper ID", false, CallOutcome::Rejected),
            ("`to` is required", true, CallOutcome::Rejected),
        ] {
            let result = json!({"content": [{"type": "text", "text": text}], "isError": is_error});
            assert_eq!(
                read_result(&Ok(Raw::from(&result))),
                (expected, vec![text.to_owned()])
            );
        }
    }
}
