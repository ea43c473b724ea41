//! What people's decisions and advisories say of a real tool. An alert that nobody has decided on
//! sets no label.

use std::collections::HashMap;

use serde_json::Value;
use toolsweep_analysis::{
    alerts::is_in_tool, behaviour::is_undisclosed, notices::AdvisoryIndex, rule,
};
use toolsweep_model::{Alert, AlertState, Category, TargetId};

use super::example::Label;
use crate::corpus::row::LabelOrigin;

const MALWARE_RULE: &str = "known-malware";
const VULNERABILITY_RULE: &str = "known-vulnerability";

pub struct RealLabels<'a> {
    alerts: HashMap<&'a TargetId, Vec<&'a Alert>>,
    advisories: AdvisoryIndex<'a>,
}

impl<'a> RealLabels<'a> {
    pub fn new(all: &'a [Alert], advisories: AdvisoryIndex<'a>) -> Self {
        let mut alerts = HashMap::<_, Vec<_>>::new();
        for alert in all {
            for target in &alert.targets {
                alerts.entry(target).or_default().push(alert);
            }
        }
        Self { alerts, advisories }
    }

    pub fn of(&self, target: &TargetId, tool: &Value) -> Option<Label> {
        let alerts = self.alerts.get(target).map_or(&[][..], Vec::as_slice);
        let own: Vec<_> = alerts
            .iter()
            .filter(|alert| is_in_tool(alert, tool))
            .collect();
        if let Some(alert) = own
            .iter()
            .find(|alert| alert.state == AlertState::Confirmed)
        {
            return Some(of_alert(alert));
        }
        // One dismissal does not vouch for a tool that has other alerts.
        let is_cleared = own.iter().all(|alert| alert.state == AlertState::Dismissed);
        let dismissed = own
            .first()
            .filter(|_| is_cleared)
            .map(|alert| of_alert(alert));
        let package = self.of_package(target, alerts);
        package
            .map(|label| Label {
                is_about_package: true,
                ..label
            })
            .or(dismissed)
    }

    fn of_package(&self, target: &TargetId, alerts: &[&Alert]) -> Option<Label> {
        let is_disputed = alerts
            .iter()
            .any(|alert| alert.rule == MALWARE_RULE && alert.state == AlertState::Dismissed);
        if let Some(id) = self.advisories.malware_id(target).filter(|_| !is_disputed) {
            return Some(Label {
                source: Some(id.to_owned()),
                ..Label::new(true, LabelOrigin::Advisory)
            });
        }
        // A flaw, in the server or in a dependency, makes nobody malicious.
        let is_about_code = |alert: &Alert| {
            let category = rule(&alert.rule).map(|rule| rule.category);
            matches!(category, Some(Category::Behaviour | Category::SupplyChain))
                && !is_undisclosed(&alert.rule)
                && alert.rule != VULNERABILITY_RULE
        };
        let confirmed = alerts
            .iter()
            .find(|alert| alert.state == AlertState::Confirmed && is_about_code(alert));
        confirmed.map(|alert| of_alert(alert))
    }
}

fn of_alert(alert: &Alert) -> Label {
    let label = match alert.state {
        AlertState::Confirmed => Label::new(true, LabelOrigin::ConfirmedAlert),
        _ => Label::new(false, LabelOrigin::DismissedAlert),
    };
    Label {
        source: Some(alert.alert_id.clone()),
        ..label
    }
}
