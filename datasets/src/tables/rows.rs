//! The stored tables. Users rely on the views over them, so these may change: the tables are then rebuilt.

use arrow_array::ArrayRef;
use jiff::Timestamp;

use super::column::{Column, Row, tables};

tables! {
    pub(crate) struct SnapshotRow in "snapshots" {
        snapshot_id: String,
        taken_at: Timestamp,
        complete: bool,
        kind: String,
        target_count: usize,
    }

    pub(crate) struct CrawlRow in "crawls" {
        snapshot_id: String,
        source: String,
        location: String,
        started_at: Timestamp,
        complete: bool,
        reason: Option<String>,
        listing_count: usize,
    }

    /// Each distinct listing once.
    pub(crate) struct ListingRow in "listings" {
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

    pub(crate) struct SnapshotListingRow in "snapshot_listings" {
        snapshot_id: String,
        listing_id: usize,
    }

    /// Each distinct outcome once, whenever it was captured.
    pub(crate) struct CaptureRow in "captures" {
        capture_id: usize,
        digest: String,
        target: String,
        server: String,
        ecosystem: String,
        version: Option<String>,
        published_at: Option<Timestamp>,
        status: String,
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
    }

    pub(crate) struct SnapshotCaptureRow in "snapshot_captures" {
        snapshot_id: String,
        capture_id: usize,
        captured_at: Timestamp,
        carried_forward: bool,
    }

    /// A capture that stands for its target or its server across all snapshots.
    pub struct ChosenRow in "chosen" {
        snapshot_id: String,
        capture_id: usize,
        captured_at: Timestamp,
        carried_forward: bool,
        /// For its server in `latest_captures`. Otherwise for its target in `version_tools`.
        is_latest: bool,
    }

    pub(crate) struct DependenciesRow in "dependencies" {
        dependencies_hash: String,
        dependencies: Vec<String>,
    }

    pub(crate) struct OfferRow in "offers" {
        offer_hash: String,
        instructions: Option<String>,
        protocol_version: Option<String>,
        known_fields: Option<Vec<String>>,
        knows_hints: bool,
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

    pub(crate) struct OfferToolRow in "offer_tools" {
        offer_hash: String,
        tool_index: usize,
        tool_hash: String,
    }

    pub(crate) struct ToolRow in "tools" {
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
    pub(crate) struct ItemRow in "offer_items" {
        offer_hash: String,
        kind: String,
        item_index: usize,
        name: Option<String>,
        title: Option<String>,
        description: Option<String>,
        uri: Option<String>,
        definition: String,
    }

    pub(crate) struct FindingRow in "findings" {
        offer_hash: String,
        rule: String,
        category: String,
        severity: String,
        message: String,
        tool: Option<String>,
        tool_index: Option<usize>,
        pointer: String,
        in_key: bool,
        byte_offset: Option<usize>,
        quote: Option<String>,
        decoded: Option<String>,
    }

    /// Two consecutive good captures of a server whose offers differ.
    pub struct PairRow in "pairs" {
        pair_id: String,
        server: String,
        ecosystem: String,
        from_target: String,
        to_target: String,
        from_snapshot_id: String,
        to_snapshot_id: String,
        changed_at: Timestamp,
        from_offer: String,
        to_offer: String,
        from_dependency: bool,
        /// The artifact is the same, and it was started in another way.
        from_launch: bool,
        /// A re-check of a version after a newer one was captured.
        superseded: bool,
        /// Ends each change's reason.
        note: String,
        /// Ends a rug pull's reason.
        span: String,
        /// The `alert` of each change that another version raised first. `commit` fills it in.
        repeats: String,
    }

    /// A change that needs no two offers.
    pub struct EventRow in "events" {
        change_id: String,
        server: String,
        ecosystem: String,
        from_target: String,
        to_target: String,
        from_snapshot_id: String,
        to_snapshot_id: String,
        changed_at: Timestamp,
        pointer: Option<String>,
        change: String,
        before: Option<String>,
        after: Option<String>,
        from_dependency: bool,
        severity: String,
        rug_pull: bool,
        reason: String,
    }

    /// The changes between two offers, once, however many pairs have those offers.
    pub(crate) struct ChangeRow in "changes" {
        from_offer: String,
        to_offer: String,
        change_key: String,
        /// What a rug pull led to, whatever it started from. Empty for other changes.
        alert: String,
        has_alarm: bool,
        tool: Option<String>,
        pointer: Option<String>,
        change: String,
        before: Option<String>,
        after: Option<String>,
        severity: String,
        rug_pull: bool,
        reason: String,
    }
}
