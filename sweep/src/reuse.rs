//! Decides whether a stored capture can be used in place of a new one.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use toolsweep_model::{LaunchOverride, Observe, Record, Release, Status, sha256_hex};

/// Two sweeps this close belong to one night.
const SAME_NIGHT: SignedDuration = SignedDuration::from_hours(12);
const FAILURES_BEFORE_A_REST: u32 = 3;

#[derive(Clone, Copy)]
pub struct Reuse {
    pub now: Timestamp,
    pub recheck_days: u32,
    pub timeout: Duration,
    pub observe: Observe,
}

impl Reuse {
    pub fn is_from_tonight(self, record: &Record) -> bool {
        self.now.duration_since(record.captured_at) < SAME_NIGHT
    }

    /// Whether the capture is of this artifact, started as the user now asks, and says something
    /// about it.
    pub fn matches(record: &Record, release: &Release, given: &LaunchOverride) -> bool {
        record.release.as_ref().is_some_and(|old| {
            !release.replaces_artifact_of(old)
                && release.artifacts_added_since(old).next().is_none()
        }) && record.launch_override == given.fingerprint()
            && !record.status.is_not_the_servers_fault()
    }

    pub fn can_carry(self, record: &Record, release: &Release, given: &LaunchOverride) -> bool {
        let had_less_time = record.status == Status::Timeout
            && record
                .attempts
                .iter()
                .all(|attempt| u128::from(attempt.millis) < self.timeout.as_millis());
        // The fingerprint leaves secrets out, so a failure may be that of a key which has since
        // been corrected.
        let may_have_new_secrets = record.status != Status::Ok && !given.secrets().is_empty();
        let was_watched_less = record.observed.is_some_and(|depth| depth < self.observe);
        // Captures that could not be observed may be a whole registry, so each waits for its day.
        let awaits_observing = record.observed.is_none() && self.observe != Observe::Off;
        Self::matches(record, release, given)
            && !(had_less_time || may_have_new_secrets || was_watched_less)
            && (!record.status.may_pass() || self.is_from_tonight(record) || self.backs_off(record))
            && !((release.was_latest || awaits_observing) && self.recheck_is_due(record))
    }

    /// What has failed night after night rests for 2, then 4, then 7 days.
    pub fn backs_off(self, record: &Record) -> bool {
        let days = match record.failures {
            _ if self.recheck_days == 0 || record.status == Status::NotFound => return false,
            ..FAILURES_BEFORE_A_REST => return false,
            FAILURES_BEFORE_A_REST => 2,
            more => {
                if more == FAILURES_BEFORE_A_REST + 1 {
                    4
                } else {
                    7
                }
            }
        };
        self.now.duration_since(record.captured_at)
            < SignedDuration::from_hours(24 * days) - SAME_NIGHT
    }

    /// Each server has its own day in the cycle, so that a first sweep does not come due all at
    /// once.
    fn recheck_is_due(self, record: &Record) -> bool {
        if self.recheck_days == 0 {
            return true;
        }
        let offset = i64::from_str_radix(&sha256_hex(record.target.as_str())[..6], 16).unwrap_or(0);
        let cycle =
            |time: Timestamp| (time.as_second() / 86_400 + offset) / i64::from(self.recheck_days);
        !self.is_from_tonight(record) && cycle(self.now) != cycle(record.captured_at)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use toolsweep_model::Secret;

    use super::*;

    fn release(hash: &str, was_latest: bool) -> Release {
        Release {
            artifacts: [("a.tgz".into(), format!("sha512:{hash}"))].into(),
            was_latest,
            ..Release::default()
        }
    }

    fn record(target: &str, status: &str) -> Record {
        let attempts = json!([{"launch": {}, "status": status, "reason": null, "millis": 61_000}]);
        let fields = json!({"target": target, "captured_at": "2026-01-01T02:00:00Z", "status": status,
            "release": release("aa", true), "attempts": attempts});
        serde_json::from_value(fields).unwrap()
    }

    fn after(hours: i64) -> Reuse {
        let now = record("", "ok").captured_at + SignedDuration::from_hours(hours);
        Reuse {
            now,
            recheck_days: 7,
            timeout: Duration::from_secs(60),
            observe: Observe::Off,
        }
    }

    #[test]
    fn a_version_that_was_not_observed_is_captured_again() {
        let (old, plain) = (release("aa", false), LaunchOverride::default());
        for (observed, hours, is_carried) in [
            (Some(Observe::Calls), 9000, true),
            (Some(Observe::Start), 1, false),
            (Some(Observe::Off), 1, false),
            (None, 1, true),
            (None, 8 * 24, false),
        ] {
            let record = Record {
                observed,
                ..record("npm:a@1", "ok")
            };
            let reuse = Reuse {
                observe: Observe::Calls,
                ..after(hours)
            };
            assert_eq!(
                reuse.can_carry(&record, &old, &plain),
                is_carried,
                "{observed:?} {hours}"
            );
            assert!(after(hours).can_carry(&record, &old, &plain));
        }
    }

    #[test]
    fn an_old_version_is_carried_until_its_artifact_or_override_changes() {
        let (record, plain) = (record("npm:a@1", "ok"), LaunchOverride::default());
        let with_args = LaunchOverride {
            args: vec![Secret::new("serve")],
            ..plain.clone()
        };
        assert!(after(9000).can_carry(&record, &release("aa", false), &plain));
        assert!(!after(1).can_carry(&record, &release("bb", false), &plain));
        assert!(!after(1).can_carry(&record, &release("aa", false), &with_args));
    }

    #[test]
    fn a_failure_that_may_pass_is_tried_again() {
        let carried = |reuse: Reuse, status| {
            reuse.can_carry(
                &record("npm:a@1", status),
                &release("aa", false),
                &Default::default(),
            )
        };
        assert!(carried(after(24), "crashed") && carried(after(1), "timeout"));
        assert!(
            !carried(after(24), "timeout")
                && !carried(after(1), "not_run")
                && !carried(after(1), "harness_error")
        );
        assert!(!carried(
            Reuse {
                timeout: Duration::from_secs(120),
                ..after(1)
            },
            "timeout"
        ));
    }

    #[test]
    fn what_keeps_failing_rests_for_longer_and_longer() {
        let first_night_due = |failures| {
            let record = Record {
                failures,
                ..record("npm:a@1", "install_failed")
            };
            (1..).find(|night| {
                !after(24 * night).can_carry(&record, &release("aa", false), &Default::default())
            })
        };
        assert_eq!(
            [1, 2, 3, 4, 5, 99].map(first_night_due),
            [1, 1, 2, 4, 7, 7].map(Some)
        );
    }

    #[test]
    fn rechecks_are_spread_over_the_cycle() {
        let due = |hours| {
            let records = (0..700).map(|n| record(&format!("npm:p{n}@1"), "ok"));
            records
                .filter(|record| {
                    !after(hours).can_carry(record, &release("aa", true), &Default::default())
                })
                .count()
        };
        assert_eq!((due(11), due(7 * 24)), (0, 700));
        assert!((70..130).contains(&due(24)));
    }
}
