// Filters the index in one pass, and draws only the rows that are asked for. Text is never parsed as HTML.

const PAGE = 100;
const UNVERIFIED = "not yet verified";
const form = document.getElementById("filters");
const results = document.getElementById("results");
const more = document.getElementById("more");

const servers = window.toolsweepServers;
for (const server of servers) server.lowerName = server.name.toLowerCase();
const ranked = servers.filter((server) => server.safety !== null);
const unranked = servers.filter((server) => server.safety === null);
// Safety is about a server's text alone, so one that was seen to steal could otherwise rank high.
const hasAlarm = (server) => server.alerts > 0 || server.worst === "high" || server.worst === "critical";
ranked.sort((a, b) => hasAlarm(b) - hasAlarm(a) || a.safety - b.safety || a.score - b.score);
const leastSafeFirst = ranked.concat(unranked);
const safestFirst = ranked.reverse().concat(unranked);

const SHOW = new Map([
  ["alerts", (server) => server.alerts > 0],
  ["severe", (server) => server.worst === "high" || server.worst === "critical"],
  ["unread", (server) => !server.read],
]);

let matches = [];

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function row(server) {
  const unverified = () => element("span", UNVERIFIED, "unverified");
  const noFinding = server.read ? "none" : "–";
  const cells = [
    Object.assign(element("a", server.name), { href: server.page }),
    server.safety?.toFixed(2) ?? unverified(),
    server.score ?? "–",
    server.tools ?? "–",
    server.worst ? element("span", server.worst, `badge ${server.worst}`) : noFinding,
    server.alerts || "–",
    server.status === "ok" && !server.read ? "truncated" : server.status,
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

function search() {
  const { q, ecosystem, status, rule, show, order } = Object.fromEntries(new FormData(form));
  const words = q.toLowerCase().split(/\s+/);
  const isShown = SHOW.get(show) ?? (() => true);
  matches = (order ? safestFirst : leastSafeFirst).filter(
    (server) =>
      (!ecosystem || server.ecosystem === ecosystem) &&
      (!status || server.status === status) &&
      (!rule || server.rules.includes(rule)) &&
      isShown(server) &&
      words.every((word) => server.lowerName.includes(word)),
  );
  document.getElementById("count").textContent = `${matches.length} of ${servers.length} servers`;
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
