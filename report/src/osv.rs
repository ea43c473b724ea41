//! Confirmed alerts as records in the Open Source Vulnerability format.

use serde_json::{Value, json};
use toolsweep_model::{
    Alert, Ecosystem,
    text::{printable, shorten},
};

const SCHEMA_VERSION: &str = "1.7.0";
/// The format keeps ids that start with `x_` for databases that it does not list.
const ID_PREFIX: &str = "x_TOOLSWEEP-";

pub fn osv_record(alert: &Alert) -> Value {
    let time = |at: jiff::Timestamp| format!("{at:.0}");
    let decided_at = alert.decided_at.unwrap_or(alert.last_seen);
    let mut record = json!({
        "schema_version": SCHEMA_VERSION,
        "id": format!("{ID_PREFIX}{}", alert.alert_id),
        "modified": time(decided_at.max(alert.last_seen)),
        "published": time(decided_at),
        "summary": printable(&shorten(&format!("{} in the MCP server {}", alert.rule, alert.server), 119)),
        "details": details(alert),
        "affected": Vec::from_iter(affected(alert)),
        "database_specific": alert,
    });
    // The format has no ecosystem for hosted servers.
    if let Some(endpoint) = alert.target.endpoint() {
        record["references"] = json!([{"type": "WEB", "url": endpoint.to_string()}]);
    }
    record
}

/// It is Markdown, so all that a server can choose goes into a block of code.
fn details(alert: &Alert) -> String {
    let parts = [
        ("Found", Some(alert.reason.as_str())),
        ("Tool", alert.tool.as_deref()),
        ("Evidence", alert.evidence.as_deref()),
        ("Last good", alert.last_good.as_deref()),
        ("Confirmed", alert.decision_reason.as_deref()),
    ];
    let lines = parts
        .into_iter()
        .filter_map(|(name, text)| Some(format!("    {name}: {}\n", printable(text?))));
    format!(
        "toolsweep raised this alert, and its operator confirmed it.\n\n{}",
        String::from_iter(lines)
    )
}

/// Only the versions that were captured with the cause: nothing is known of the others.
fn affected(alert: &Alert) -> Option<Value> {
    let package = alert.target.package()?;
    let ecosystem = match package.ecosystem() {
        Ecosystem::Npm => "npm",
        Ecosystem::Pypi => "PyPI",
    };
    let purl = format!(
        "pkg:{}/{}",
        package.ecosystem(),
        package.name().replace('@', "%40")
    );
    let versions: Vec<_> = alert
        .targets
        .iter()
        .filter_map(|target| target.version())
        .collect();
    Some(
        json!({"package": {"ecosystem": ecosystem, "name": package.name(), "purl": purl}, "versions": versions}),
    )
}
