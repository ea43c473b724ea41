//! The JSON of one message.

use std::collections::HashMap;

use serde_json::{Value, json};
use toolsweep_model::{Alert, ChangeKind, DriftRow, sha256_hex, text::shorten};

use super::{chat, messages::Message};

const MAX_FIELD_CHARS: usize = 8_000;
/// Chat services refuse a body of some hundred kilobytes.
const MAX_ALERTS: usize = 25;
const MAX_SERVER_BYTES: usize = 50_000;

/// At its top level it has the columns of `drift`, for its most important alert. `changes` are by
/// their id.
pub fn of(message: &Message, changes: &HashMap<String, DriftRow>) -> Value {
    let first = message.alerts[0];
    let change = first.change_id.as_ref().and_then(|id| changes.get(id));
    let mut body = change.map_or_else(|| json!(as_change(first)), |row| json!(row));
    for value in body
        .as_object_mut()
        .into_iter()
        .flat_map(|columns| columns.values_mut())
    {
        if let Value::String(text) = value {
            *text = shorten(text, MAX_FIELD_CHARS);
        }
    }
    let (servers, mut bytes) = (message.by_server(), 0);
    let named = servers
        .iter()
        .map(|alert| alert.server.as_str())
        .take_while(|server| {
            bytes += server.len();
            bytes <= MAX_SERVER_BYTES
        });
    body["scope"] = json!(message.scope);
    body["alerts"] = json!(message.alerts[..message.alerts.len().min(MAX_ALERTS)]);
    body["alert_count"] = message.alerts.len().into();
    body["servers"] = named.collect();
    body["server_count"] = servers.len().into();
    // Slack shows `text`, and Discord `content`.
    body["text"] = chat::text(message).into();
    body["content"] = body["text"].clone();
    body["allowed_mentions"] = json!({"parse": []});
    body
}

/// For an alert that no row of `drift` brought, such as that of a server which was poisoned when
/// first seen.
fn as_change(alert: &Alert) -> DriftRow {
    DriftRow {
        change_id: sha256_hex(json!([alert.alert_id, alert.raised_at]).to_string())[..40]
            .to_owned(),
        server: alert.server.clone(),
        ecosystem: alert.ecosystem.clone(),
        from_target: alert.last_good.as_ref().unwrap_or(&alert.target).clone(),
        to_target: alert.target.clone(),
        from_snapshot_id: alert.snapshot_id.clone(),
        to_snapshot_id: alert.snapshot_id.clone(),
        changed_at: alert.raised_at.unwrap_or(alert.first_seen),
        tool: alert.tool.clone(),
        pointer: alert.pointer.clone(),
        change: ChangeKind::FindingAppeared,
        before: None,
        after: alert.evidence.clone(),
        silent: alert.last_good.as_ref() == Some(&alert.target),
        from_dependency: false,
        severity: alert.severity,
        rug_pull: alert.is_rug_pull(),
        reason: alert.reason.clone(),
    }
}
