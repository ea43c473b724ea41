use serde_json::json;
use toolsweep_analysis::{Texts, assess, compare, rules};
use toolsweep_model::{Offer, Raw};
use toolsweep_testkit::fuzz;

/// Damaged text that is no JSON still serves as a description.
fn offer(text: &str) -> Offer {
    let tool =
        Raw::parse(text).unwrap_or_else(|_| Raw::from(&json!({"name": "a", "description": text})));
    Offer::of_tools(vec![tool])
}

#[test]
fn fuzz_rules_and_drift() {
    let examples = Vec::from_iter(
        rules()
            .iter()
            .map(|rule| rule.example)
            .filter(|example| !example.is_empty()),
    );
    let mut earlier = Offer::default();
    fuzz(&examples, |text| {
        let offer = offer(text);
        for finding in assess(&offer).findings {
            if let Some((quote, offset)) = finding.quote.as_ref().zip(finding.byte_offset) {
                assert!(Texts::of(&offer).whole(&finding).unwrap()[offset..].starts_with(quote));
            }
        }
        assert_eq!(compare(&offer, &offer), []);
        compare(&earlier, &offer);
        earlier = offer;
    });
}
