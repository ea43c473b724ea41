-- Written by `toolsweep analyze`, which replaces any edit. In this folder, run: duckdb -init views.sql
-- Times are UTC. The schema `stored` is internal and may change; the other views are the interface.

CREATE SCHEMA IF NOT EXISTS stored;

{stored}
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
  from_dependency, coalesce(r.severity, p.severity, c.severity) AS severity,
  coalesce(r.rug_pull, false) AS rug_pull, concat(reason, note, ending) AS reason
FROM stored.pairs p JOIN stored.changes c USING (from_offer, to_offer)
LEFT JOIN stored.rulings r USING (pair_id, change_key)
UNION ALL BY NAME
FROM stored.events;

-- The changes that are findings too, of the capture that brought them and of each row that carries it forward.
CREATE OR REPLACE VIEW stored.drift_findings AS
SELECT target, captured_at, coalesce(rule, 'rug-pull') AS rule,
  coalesce(category, 'drift') AS category, severity, d.reason AS message, tool,
  coalesce(pointer, '') AS pointer, false AS in_key
FROM (
  FROM drift LEFT JOIN (VALUES {release_rules}) r(rule, category) ON change = rule
  WHERE rug_pull OR rule IS NOT NULL) d
JOIN stored.every ON snapshot_id = to_snapshot_id AND target = to_target;

CREATE OR REPLACE MACRO stored.captures_of(chosen) AS TABLE
SELECT snapshot_id, target, server, ecosystem, version, published_at, captured_at, carried_forward, status, reason,
  missing_env, truncated, tool_count, prerelease, instructions, protocol_version, known_fields, launch, attempts,
  image, artifacts, dependencies, offer_hash, observed, observation_gaps, publisher, license, sdk, sdk_version,
  server_info, publisher_key, has_schemas
FROM query_table(chosen) LEFT JOIN stored.dependencies USING (dependencies_hash)
LEFT JOIN stored.observations USING (observation);

CREATE OR REPLACE MACRO stored.behaviour_of(chosen) AS TABLE
SELECT snapshot_id, target, server, ecosystem, a.* EXCLUDE (observation)
FROM query_table(chosen) JOIN stored.acts a USING (observation);

CREATE OR REPLACE MACRO stored.calls_of(chosen) AS TABLE
SELECT snapshot_id, target, server, ecosystem, c.* EXCLUDE (observation)
FROM query_table(chosen) JOIN stored.calls c USING (observation);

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
SELECT snapshot_id, target, server, ecosystem, f.* EXCLUDE (offer_hash)
FROM query_table(chosen) c JOIN stored.findings f ON f.offer_hash = c.observation
UNION ALL BY NAME
SELECT snapshot_id, target, server, ecosystem, f.* EXCLUDE (target, captured_at)
FROM query_table(chosen) JOIN stored.drift_findings f USING (target, captured_at)
UNION ALL BY NAME
SELECT snapshot_id, target, server, ecosystem, rule, 'supply-chain' AS category, severity, message, '' AS pointer,
  false AS in_key
FROM query_table(chosen) JOIN stored.notices USING (target)
WHERE (only_tree IS NULL OR only_tree = dependencies_hash) AND (only_status IS NULL OR only_status = status);

CREATE OR REPLACE MACRO stored.scores_of(chosen) AS TABLE
SELECT snapshot_id, target, server, ecosystem, o.score, o.coverage, o.quality,
  {'total': o.total, 'markers': o.markers, 'annotations': o.annotations, 'judged': o.judged} AS safety,
  {rules_version} AS rules_version, verdict
FROM query_table(chosen) c JOIN stored.verdicts USING (capture_id)
LEFT JOIN stored.offers o ON o.offer_hash = CASE WHEN c.status = 'ok' AND NOT c.truncated THEN c.offer_hash END;

CREATE OR REPLACE VIEW snapshots AS FROM stored.snapshots;
CREATE OR REPLACE VIEW alerts AS FROM stored.alerts;
CREATE OR REPLACE VIEW crawls AS FROM stored.crawls;

CREATE OR REPLACE VIEW listings AS
SELECT snapshot_id, l.* EXCLUDE (listing_id, digest)
FROM stored.snapshot_listings JOIN stored.listings l USING (listing_id);

CREATE OR REPLACE VIEW captures AS FROM stored.captures_of('stored.every');
CREATE OR REPLACE VIEW tools AS FROM stored.tools_of('stored.every');
CREATE OR REPLACE VIEW findings AS FROM stored.findings_of('stored.every');
CREATE OR REPLACE VIEW scores AS FROM stored.scores_of('stored.every');
CREATE OR REPLACE VIEW behaviour AS FROM stored.behaviour_of('stored.every');
CREATE OR REPLACE VIEW tool_calls AS FROM stored.calls_of('stored.every');

CREATE OR REPLACE VIEW latest_captures AS FROM stored.captures_of('stored.latest');
CREATE OR REPLACE VIEW latest_tools AS FROM stored.tools_of('stored.latest');
CREATE OR REPLACE VIEW latest_findings AS FROM stored.findings_of('stored.latest');
CREATE OR REPLACE VIEW latest_scores AS FROM stored.scores_of('stored.latest');
CREATE OR REPLACE VIEW latest_behaviour AS FROM stored.behaviour_of('stored.latest');
CREATE OR REPLACE VIEW latest_tool_calls AS FROM stored.calls_of('stored.latest');

CREATE OR REPLACE VIEW version_tools AS FROM stored.tools_of('stored.versions');

CREATE OR REPLACE VIEW prompts AS
SELECT snapshot_id, target, server, ecosystem, item_index AS prompt_index, name, title, description, definition
FROM stored.every JOIN stored.offer_items USING (offer_hash) WHERE kind = 'prompt';

CREATE OR REPLACE VIEW resources AS
SELECT snapshot_id, target, server, ecosystem, kind = 'template' AS is_template, item_index AS resource_index, uri,
  name, title, description, definition
FROM stored.every JOIN stored.offer_items USING (offer_hash) WHERE kind <> 'prompt';
