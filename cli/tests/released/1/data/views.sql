-- Written by `toolsweep analyze`, which replaces any edit. In this folder, run: duckdb -init views.sql
-- Times are UTC. The schema `stored` is internal and may change; the other views are the interface.

CREATE SCHEMA IF NOT EXISTS stored;

CREATE OR REPLACE VIEW stored.snapshots AS FROM read_parquet([
  'tables/snapshots/00e4d7196c30391fc7fb9318268962b2.parquet']);
CREATE OR REPLACE VIEW stored.crawls AS FROM read_parquet([
  'tables/crawls/1b63627fd8468c2bce39ef87460ea58d.parquet',
  'tables/crawls/dec38927da8a6c834788482b3baf798d.parquet',
  'tables/crawls/d1d220d392191441a728c894d2e7b8f0.parquet']);
CREATE OR REPLACE VIEW stored.listings AS FROM read_parquet([
  'tables/listings/1938d1032eb5c78b123fa82de1731e03.parquet',
  'tables/listings/8e900eb6d2c48be66590d62af8dac28b.parquet']);
CREATE OR REPLACE VIEW stored.snapshot_listings AS FROM read_parquet([
  'tables/snapshot_listings/503837442e12f37ddab76a96581ef6d3.parquet',
  'tables/snapshot_listings/f4a3878e058c7f6eb6378cb69425594d.parquet',
  'tables/snapshot_listings/575031000409b5e4af766978c41053ff.parquet']);
CREATE OR REPLACE VIEW stored.captures AS FROM read_parquet([
  'tables/captures/06c670d8b70a2c28c71aee5651a3b8c8.parquet',
  'tables/captures/1697987e43b31136cc077fb5fee168f9.parquet']);
CREATE OR REPLACE VIEW stored.snapshot_captures AS FROM read_parquet([
  'tables/snapshot_captures/ad32de8d75e350ea3095d38653887e0d.parquet',
  'tables/snapshot_captures/8989f668e6f6df23e679753d27770f25.parquet',
  'tables/snapshot_captures/9bab390f1729e8e077a9d7ecd82c31a5.parquet']);
CREATE OR REPLACE VIEW stored.chosen AS FROM read_parquet([
  'tables/chosen/cd1c402fa4f0b39684964c57b6d35e49.parquet']);
CREATE OR REPLACE VIEW stored.dependencies AS FROM read_parquet([
  'tables/dependencies/fd92b61b6ef0a8d11ddb4b95293db364.parquet',
  'tables/dependencies/55b933fc4cfcf02d3a0652f92b946b71.parquet']);
CREATE OR REPLACE VIEW stored.offers AS FROM read_parquet([
  'tables/offers/f45f0032ecfca39e9fbff7094f8ca70e.parquet',
  'tables/offers/6db3695db669185ec86567dc4040d900.parquet']);
CREATE OR REPLACE VIEW stored.offer_tools AS FROM read_parquet([
  'tables/offer_tools/ff2e205683ce61bce4686143accc26d7.parquet',
  'tables/offer_tools/f1822ca2c9d2dba4bca49ed717469dab.parquet']);
CREATE OR REPLACE VIEW stored.tools AS FROM read_parquet([
  'tables/tools/9e7a397d59e2d1efa4b625b03adea122.parquet',
  'tables/tools/5a3643c445418f873ffe0123d9a415db.parquet']);
CREATE OR REPLACE VIEW stored.offer_items AS FROM read_parquet([
  'tables/offer_items/dc2cff6117ed1e94c43713136b220b04.parquet']);
CREATE OR REPLACE VIEW stored.findings AS FROM read_parquet([
  'tables/findings/6824dc5dac37ea8305c35472edcf6e85.parquet',
  'tables/findings/d50c1288dd876d0a6aee81ec9c0a9b92.parquet']);
CREATE OR REPLACE VIEW stored.pairs AS FROM read_parquet([
  'tables/pairs/320fa76ddc2dd06bf0570bedba6bafa8.parquet']);
CREATE OR REPLACE VIEW stored.events AS FROM read_parquet([
  'tables/events/e76f4f8f0e6be4c6a587bdaea497bc24.parquet']);
CREATE OR REPLACE VIEW stored.changes AS FROM read_parquet([
  'tables/changes/08b3f844ecaf80267a9daf7461af8283.parquet',
  'tables/changes/5ce6028d4f4be3ae4b16c88ef55e3860.parquet']);

-- A capture whose offer is lost has no tools and no findings, and must not read as a clean one.
CREATE OR REPLACE VIEW stored.outcomes AS
SELECT * REPLACE (
  CASE WHEN lost THEN 'harness_error' ELSE status END AS status,
  CASE WHEN lost THEN 'the stored offer is damaged: `toolsweep analyze` names the file' ELSE reason END AS reason,
  CASE WHEN NOT lost THEN tool_count END AS tool_count)
FROM (
  SELECT c.*, o.* EXCLUDE (offer_hash), c.offer_hash IS NOT NULL AND o.offer_hash IS NULL AS lost
  FROM stored.captures c LEFT JOIN stored.offers o ON c.offer_hash = o.offer_hash);

CREATE OR REPLACE VIEW stored.every AS
FROM stored.snapshot_captures JOIN stored.outcomes USING (capture_id);

CREATE OR REPLACE VIEW stored.latest AS
FROM stored.chosen JOIN stored.outcomes USING (capture_id) WHERE is_latest;

CREATE OR REPLACE VIEW stored.versions AS
FROM stored.chosen JOIN stored.outcomes USING (capture_id) WHERE NOT is_latest;

CREATE OR REPLACE VIEW drift AS
SELECT pair_id || change_key AS change_id, server, ecosystem, from_target, to_target, from_snapshot_id,
  to_snapshot_id, changed_at, tool, pointer, change, "before", "after", from_target = to_target AS silent,
  from_dependency,
  CASE WHEN NOT alerts AND (is_repeat OR from_dependency OR from_launch) THEN 'info' ELSE severity END AS severity,
  alerts AS rug_pull,
  reason || note
    || CASE WHEN is_repeat THEN ' Another version already raised this alert.' WHEN alerts THEN span ELSE '' END AS reason
FROM (
  SELECT *, rug_pull AND contains(repeats, alert) AS is_repeat,
    rug_pull AND NOT is_repeat AND (has_alarm OR NOT from_launch) AS alerts
  FROM stored.pairs JOIN stored.changes USING (from_offer, to_offer))
UNION ALL BY NAME
SELECT *, from_target = to_target AS silent FROM stored.events;

-- The changes that are findings too, of the capture that brought them and of each row that carries it forward.
CREATE OR REPLACE VIEW stored.drift_findings AS
SELECT target, captured_at, CASE WHEN in_release THEN change ELSE 'rug-pull' END AS rule,
  CASE WHEN in_release THEN 'supply-chain' ELSE 'drift' END AS category, severity, d.reason AS message, tool,
  coalesce(pointer, '') AS pointer, false AS in_key
FROM (
  SELECT *, change IN ('artifact-replaced', 'install-script-added', 'publisher-changed', 'new-destination') AS in_release
  FROM drift WHERE rug_pull OR in_release) d
JOIN stored.every ON snapshot_id = to_snapshot_id AND target = to_target;

CREATE OR REPLACE MACRO stored.captures_of(chosen) AS TABLE
SELECT snapshot_id, target, server, ecosystem, version, published_at, captured_at, carried_forward, status, reason,
  missing_env, truncated, tool_count, prerelease, instructions, protocol_version, known_fields, launch, attempts,
  image, artifacts, dependencies, offer_hash
FROM query_table(chosen) LEFT JOIN stored.dependencies USING (dependencies_hash);

CREATE OR REPLACE MACRO stored.tools_of(chosen) AS TABLE
SELECT snapshot_id, target, server, ecosystem, version, published_at, tool_index, name, title, description,
  input_schema, output_schema, t.annotations, read_only_hint, destructive_hint, idempotent_hint, open_world_hint,
  CASE WHEN knows_hints THEN has_any_hint END AS has_any_hint,
  CASE WHEN knows_hints THEN sdk_default_hints END AS sdk_default_hints,
  tool_hash
FROM query_table(chosen) JOIN stored.offer_tools USING (offer_hash) JOIN stored.tools t USING (tool_hash);

CREATE OR REPLACE MACRO stored.findings_of(chosen) AS TABLE
SELECT snapshot_id, target, server, ecosystem, f.* EXCLUDE (offer_hash), NULL::VARCHAR AS file, NULL::BIGINT AS line
FROM query_table(chosen) JOIN stored.findings f USING (offer_hash)
UNION ALL BY NAME
SELECT snapshot_id, target, server, ecosystem, f.* EXCLUDE (target, captured_at)
FROM query_table(chosen) JOIN stored.drift_findings f USING (target, captured_at);

CREATE OR REPLACE MACRO stored.scores_of(chosen) AS TABLE
SELECT snapshot_id, target, server, ecosystem, o.score, o.coverage, o.quality,
  {'total': o.total, 'markers': o.markers, 'annotations': o.annotations, 'judged': o.judged} AS safety,
  5 AS rules_version
FROM query_table(chosen) c
LEFT JOIN stored.offers o ON o.offer_hash = CASE WHEN c.status = 'ok' AND NOT c.truncated THEN c.offer_hash END;

CREATE OR REPLACE VIEW snapshots AS FROM stored.snapshots;
CREATE OR REPLACE VIEW crawls AS FROM stored.crawls;

CREATE OR REPLACE VIEW listings AS
SELECT snapshot_id, l.* EXCLUDE (listing_id, digest)
FROM stored.snapshot_listings JOIN stored.listings l USING (listing_id);

CREATE OR REPLACE VIEW captures AS FROM stored.captures_of('stored.every');
CREATE OR REPLACE VIEW tools AS FROM stored.tools_of('stored.every');
CREATE OR REPLACE VIEW findings AS FROM stored.findings_of('stored.every');
CREATE OR REPLACE VIEW scores AS FROM stored.scores_of('stored.every');

CREATE OR REPLACE VIEW latest_captures AS FROM stored.captures_of('stored.latest');
CREATE OR REPLACE VIEW latest_tools AS FROM stored.tools_of('stored.latest');
CREATE OR REPLACE VIEW latest_findings AS FROM stored.findings_of('stored.latest');
CREATE OR REPLACE VIEW latest_scores AS FROM stored.scores_of('stored.latest');

CREATE OR REPLACE VIEW version_tools AS FROM stored.tools_of('stored.versions');

CREATE OR REPLACE VIEW prompts AS
SELECT snapshot_id, target, server, ecosystem, item_index AS prompt_index, name, title, description, definition
FROM stored.every JOIN stored.offer_items USING (offer_hash) WHERE kind = 'prompt';

CREATE OR REPLACE VIEW resources AS
SELECT snapshot_id, target, server, ecosystem, kind = 'template' AS is_template, item_index AS resource_index, uri,
  name, title, description, definition
FROM stored.every JOIN stored.offer_items USING (offer_hash) WHERE kind <> 'prompt';
