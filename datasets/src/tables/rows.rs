//! The stored tables. Users rely on the views over them, so these may change: the tables are then
//! rebuilt.

use arrow_array::ArrayRef;
use jiff::Timestamp;
use toolsweep_analysis::{
    alerts::Ruling,
    history::{Chosen, Pair},
};
use toolsweep_model::{
    Alert, Category, ChangeKind, DriftRow, Finding, Severity, Status, TargetId, Verdict,
};

use super::row::{Columns, Row, impl_row, rows};

rows! {
    struct SnapshotRow in "snapshots" {
        snapshot_id: String,
        taken_at: Timestamp,
        complete: bool,
        kind: String,
        target_count: usize,
        sealed_at: Timestamp,
        license: Option<String>,
        credit: Option<String>,
    }

    struct CrawlRow in "crawls" {
        snapshot_id: String,
        source: String,
        location: String,
        started_at: Timestamp,
        complete: bool,
        reason: Option<String>,
        listing_count: usize,
    }

    /// Each distinct listing once.
    struct ListingRow in "listings" {
        listing_id: usize,
        digest: String,
        source: String,
        name: String,
        version: Option<String>,
        status: String,
        targets: Vec<String>,
        reason: Option<String>,
        description: Option<String>,
        repository: Option<String>,
        published_at: Option<Timestamp>,
        updated_at: Option<Timestamp>,
        location: String,
    }

    struct SnapshotListingRow in "snapshot_listings" {
        snapshot_id: String,
        listing_id: usize,
    }

    /// Each distinct outcome once, whenever it was captured.
    struct CaptureRow in "captures" {
        capture_id: usize,
        digest: String,
        target: TargetId,
        server: String,
        ecosystem: String,
        version: Option<String>,
        published_at: Option<Timestamp>,
        status: Status,
        reason: Option<String>,
        missing_env: Vec<String>,
        truncated: bool,
        tool_count: Option<usize>,
        offer_hash: Option<String>,
        prerelease: Option<bool>,
        launch: Option<String>,
        attempts: Option<String>,
        image: Option<String>,
        artifacts: Option<String>,
        dependencies_hash: Option<String>,
        parents_hash: Option<String>,
        observed: Option<String>,
        observation: Option<String>,
        publisher: Option<String>,
        publisher_key: String,
        license: Option<String>,
    }

    struct SnapshotCaptureRow in "snapshot_captures" {
        snapshot_id: String,
        capture_id: usize,
        captured_at: Timestamp,
        carried_forward: bool,
    }

    struct DependenciesRow in "dependencies" {
        dependencies_hash: String,
        dependencies: Vec<String>,
        sdk: Option<String>,
        sdk_version: Option<String>,
    }

    struct OfferRow in "offers" {
        offer_hash: String,
        instructions: Option<String>,
        protocol_version: Option<String>,
        server_info: Option<String>,
        known_fields: Option<Vec<String>>,
        knows_hints: bool,
        has_schemas: bool,
        score: Option<usize>,
        coverage: Option<f64>,
        quality: Option<f64>,
        total: Option<f64>,
        markers: Option<f64>,
        annotations: Option<f64>,
        judged: Option<f64>,
        /// An `OfferSummary` as JSON.
        summary: String,
    }

    struct OfferToolRow in "offer_tools" {
        offer_hash: String,
        tool_index: usize,
        tool_hash: String,
    }

    struct ToolRow in "tools" {
        tool_hash: String,
        name: Option<String>,
        title: Option<String>,
        description: Option<String>,
        input_schema: Option<String>,
        output_schema: Option<String>,
        annotations: Option<String>,
        read_only_hint: Option<bool>,
        destructive_hint: Option<bool>,
        idempotent_hint: Option<bool>,
        open_world_hint: Option<bool>,
        has_any_hint: bool,
        sdk_default_hints: bool,
    }

    /// A prompt, a resource or a resource template.
    struct ItemRow in "offer_items" {
        offer_hash: String,
        kind: String,
        item_index: usize,
        name: Option<String>,
        title: Option<String>,
        description: Option<String>,
        uri: Option<String>,
        definition: String,
    }

    /// Each distinct observation once, by its key.
    struct ObservationRow in "observations" {
        observation: String,
        observation_gaps: Vec<String>,
        /// An `OfferSummary` of its findings, as JSON.
        summary: String,
    }

    /// A finding on each capture of the target, or only on those with this tree or status.
    struct NoticeRow in "notices" {
        target: TargetId,
        only_tree: Option<String>,
        only_status: Option<Status>,
        rule: String,
        severity: Severity,
        message: String,
    }

    struct ActRow in "acts" {
        observation: String,
        phase: String,
        tool: Option<String>,
        act: String,
        object: String,
        decoys: Vec<String>,
        host: Option<String>,
        shape: Option<String>,
        addresses: Vec<String>,
        code_from: Option<String>,
        dependency: Option<String>,
    }

    struct CallRow in "calls" {
        observation: String,
        name: String,
        outcome: String,
        wrote: Option<bool>,
        reached_out: Option<bool>,
        reached_outside: Option<bool>,
    }

    struct FindingRow in "findings" {
        /// Or the key of an observation.
        offer_hash: String,
        rule: String,
        category: Category,
        severity: Severity,
        message: String,
        tool: Option<String>,
        tool_index: Option<usize>,
        pointer: String,
        in_key: bool,
        byte_offset: Option<usize>,
        quote: Option<String>,
        decoded: Option<String>,
    }

    /// The changes between two offers, once, however many pairs have those offers.
    struct ChangeRow in "changes" {
        from_offer: String,
        to_offer: String,
        change_key: String,
        /// As `SuspectChange::outcome`. Only a change that its two offers make a rug pull has one.
        outcome: Option<String>,
        has_alarm: bool,
        tool: Option<String>,
        pointer: Option<String>,
        change: ChangeKind,
        before: Option<String>,
        after: Option<String>,
        severity: Severity,
        reason: String,
    }

    struct VerdictRow in "verdicts" {
        capture_id: usize,
        verdict: Verdict,
    }
}

impl FindingRow {
    pub fn new(offer_hash: &str, finding: Finding) -> Self {
        let Finding {
            rule,
            category,
            severity,
            message,
            tool,
            tool_index,
            pointer,
            in_key,
            byte_offset,
            quote,
            decoded,
        } = finding;
        Self {
            offer_hash: offer_hash.to_owned(),
            rule,
            category,
            severity,
            message,
            tool,
            tool_index,
            pointer,
            in_key,
            byte_offset,
            quote,
            decoded,
        }
    }
}

impl From<FindingRow> for Finding {
    fn from(row: FindingRow) -> Self {
        let FindingRow {
            rule,
            category,
            severity,
            message,
            tool,
            tool_index,
            pointer,
            in_key,
            byte_offset,
            quote,
            decoded,
            ..
        } = row;
        Self {
            rule,
            category,
            severity,
            message,
            tool,
            tool_index,
            pointer,
            in_key,
            byte_offset,
            quote,
            decoded,
        }
    }
}

impl_row!(Chosen in "chosen"; snapshot_id capture_id captured_at carried_forward is_latest);

impl_row!(Pair in "pairs";
    pair_id server ecosystem from_target to_target from_snapshot_id to_snapshot_id changed_at
    from_offer to_offer from_dependency from_launch superseded severity note span);

impl_row!(Ruling in "rulings"; pair_id change_key rug_pull severity ending);

impl_row!(Alert in "alerts";
    alert_id server ecosystem target last_good rule severity reason first_seen last_seen state
    decision_reason decided_at campaign_id tool pointer places evidence targets present raised_at
    snapshot_id change_id text_hashes);

// The changes that need no two offers.
impl_row!(DriftRow in "events";
    change_id server ecosystem from_target to_target from_snapshot_id to_snapshot_id changed_at
    tool pointer change before after silent from_dependency severity rug_pull reason);

/// A table's name, and its columns with no rows.
pub(crate) type Table = (&'static str, fn() -> Vec<(&'static str, ArrayRef)>);

const fn table<R: Row>() -> Table {
    (<R as Columns>::TABLE, || R::arrays(&[]))
}

pub(crate) const TABLES: &[Table] = &[
    table::<SnapshotRow>(),
    table::<CrawlRow>(),
    table::<ListingRow>(),
    table::<SnapshotListingRow>(),
    table::<CaptureRow>(),
    table::<SnapshotCaptureRow>(),
    table::<Chosen>(),
    table::<DependenciesRow>(),
    table::<OfferRow>(),
    table::<OfferToolRow>(),
    table::<ToolRow>(),
    table::<ItemRow>(),
    table::<ObservationRow>(),
    table::<ActRow>(),
    table::<CallRow>(),
    table::<FindingRow>(),
    table::<Pair>(),
    table::<DriftRow>(),
    table::<ChangeRow>(),
    table::<Ruling>(),
    table::<Alert>(),
    table::<NoticeRow>(),
    table::<VerdictRow>(),
];
