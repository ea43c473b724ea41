// Filters the index in one pass, and draws only the rows that are asked for. Text is never parsed as HTML.

const PAGE = 100;
const SHARDS = 64;
const PIVOTS = ["host", "publisher", "dependency", "text", "campaign"];
const form = document.getElementById("filters");
const results = document.getElementById("results");
const more = document.getElementById("more");
const sharing = document.getElementById("sharing");
const count = document.getElementById("count");

const [words, rows] = window.toolsweepIndex;
const servers = rows.map(
  ([hash, name, ecosystem, state, safety, score, tools, worst, alerts, rules], place) => {
    const [[status, statusWords], truncated, rank] = [words.statuses[state[0]], state[1], state[2]];
    const [verdict, verdictWords] = words.verdicts[rank];
    const lowerName = name.toLowerCase();
    const read = status === "ok" && !truncated;
    const outcome = status === "ok" && truncated ? "read in part" : statusWords;
    const scores = { safety, score, tools, worst, alerts, rules };
    return {
      place,
      hash,
      name,
      lowerName,
      ecosystem,
      status,
      outcome,
      read,
      rank,
      verdict,
      verdictWords,
      scores,
    };
  },
);
// A server with no safety score comes after those of its verdict that have one.
const worstFirst = servers.toSorted(
  (a, b) =>
    a.rank - b.rank || (a.scores.safety ?? 2) - (b.scores.safety ?? 2) || a.scores.score - b.scores.score,
);
const bestFirst = worstFirst
  .filter((server) => server.read)
  .reverse()
  .concat(worstFirst.filter((server) => !server.read));

const SHOW = new Map([
  ["alerts", (server) => server.scores.alerts > 0],
  ["severe", (server) => ["high", "critical"].includes(server.scores.worst)],
  ["unread", (server) => !server.read],
]);

const shards = new Map();
let matches = [];
let searches = 0;

function loadShard(number) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: `assets/pivots/${number}.js` });
    // A script's load event comes straight after it has run, so no other shard can come between.
    script.addEventListener("load", () =>
      resolve(new Map(window.toolsweepPivots.map((entry) => [entry[0], entry]))),
    );
    script.addEventListener("error", reject);
    document.head.append(script);
  });
}

async function lookUp(name) {
  const bytes = new TextEncoder().encode(name);
  const number =
    (bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 0) % SHARDS;
  if (!shards.has(number)) shards.set(number, loadShard(number));
  return (await shards.get(number)).get(name);
}

// The places of the servers that share a value, which may be typed without its ecosystem.
async function sharers(filter, typed) {
  const names = ["", "npm:", "npm:~", "pypi:"].map(
    (prefix) => `${filter}=${prefix}${typed.trim().toLowerCase()}`,
  );
  const entries = (await Promise.all(names.map(lookUp))).filter(Boolean);
  const places = new Set();
  for (const [, , steps] of entries) {
    let place = 0;
    for (const step of steps) {
      place += step;
      places.add(place);
    }
  }
  const isDigest = filter === "text" || filter === "campaign";
  return { places, label: isDigest ? (entries[0]?.[1] ?? "It is not in this report.") : null };
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function row(server) {
  const { safety, score, tools, worst, alerts } = server.scores;
  const noFinding = server.read ? "none" : "–";
  const cells = [
    Object.assign(element("a", server.name), { href: `servers/${server.hash}.html` }),
    element("span", server.verdictWords, `badge ${server.verdict}`),
    alerts || "–",
    safety?.toFixed(2) ?? "–",
    score ?? "–",
    tools ?? "–",
    worst ? element("span", worst, `badge ${worst}`) : noFinding,
    server.outcome,
  ];
  const tr = document.createElement("tr");
  for (const cell of cells) tr.insertCell().append(cell);
  return tr;
}

function showMore() {
  const shown = results.rows.length;
  results.append(...matches.slice(shown, shown + PAGE).map(row));
  more.hidden = results.rows.length === matches.length;
}

async function search() {
  const chosen = Object.fromEntries(new FormData(form));
  const own = ++searches;
  const asked = PIVOTS.filter((filter) => chosen[filter].trim());
  const pivots = await Promise.all(asked.map((filter) => sharers(filter, chosen[filter]))).catch(() => null);
  if (own !== searches) return;
  const { q, verdict, ecosystem, status, show, order } = chosen;
  const rule = words.rules.indexOf(chosen.rule);
  const parts = q.toLowerCase().split(/\s+/);
  const isShown = SHOW.get(show) ?? (() => true);
  matches = (order ? bestFirst : worstFirst).filter(
    (server) =>
      pivots?.every(({ places }) => places.has(server.place)) &&
      (!verdict || server.verdict === verdict) &&
      (!ecosystem || server.ecosystem === ecosystem) &&
      (!status || server.status === status) &&
      (rule < 0 || server.scores.rules.includes(rule)) &&
      isShown(server) &&
      parts.every((part) => server.lowerName.includes(part)),
  );
  count.textContent = pivots
    ? `${matches.length} of ${servers.length} servers`
    : "A file of this report did not load, so this search has no answer.";
  const label = pivots?.find((pivot) => pivot.label)?.label;
  sharing.hidden = !label;
  sharing.querySelector("blockquote").textContent = label;
  results.replaceChildren();
  showMore();
}

// The address holds the filters, so that a search can be linked to and survives the back button.
function restore() {
  const saved = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) field.value = saved.get(field.name) ?? "";
  search();
}

form.addEventListener("input", () => {
  search();
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
});
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
window.addEventListener("hashchange", restore);
restore();
