// The views that are lists: findings, timeline, network and rules.

/** @typedef {(accesses: Access[], runs: Run[], query: string) => Node} View */

const TIMELINE_BARS = 80;

/** @param {Access} access */
const actor = ({ program, count }) =>
  `${program.name}${count > 1 ? `, ${plural(count, "time")}` : ""}`;

/** @param {Access} access */
function finding(access) {
  const by = el("span", "muted", `${access.op} ${access.verdict}, by ${actor(access)}`);

  by.title = access.program.command;
  return el("div", "finding",
    badge(access.level, LEVELS[access.level]),
    el("div", "",
      el("div", "what", el("code", "strong", access.target), by,
        access.reason && el("span", "tinted alert", access.reason),
        access.fresh && el("span", "badge", "new")),
      explanation(access)));
}

/** @type {View} */
function findingsView(accesses) {
  const findings = accesses.filter((access) => access.level > ALLOWED);

  return findings.length ? pagedList(findings, finding) : nothing("No findings.");
}

/** @param {Access[]} accesses @param {(access: Access) => number} timeOf @param {number} span */
function histogram(accesses, timeOf, span) {
  const bins = groupBy(accesses, (access) =>
    Math.min(TIMELINE_BARS - 1, Math.floor(timeOf(access) / span * TIMELINE_BARS)));
  const tallest = Math.max(...[...bins.values()].map((bin) => bin.length));
  const bars = Array.from({ length: TIMELINE_BARS }, (_, index) => {
    const bin = bins.get(index) ?? [];
    const bar = el("div", bin.length ? LEVELS[worstOf(bin)] : "");

    // A square root keeps one alert visible beside a thousand reads.
    bar.style.height = bin.length ? `${10 + 90 * Math.sqrt(bin.length / tallest)}%` : "0";
    bar.title = `${plural(bin.length, "access")} at ${duration(index * span / TIMELINE_BARS)}`;
    return bar;
  });

  return el("div", "chart", el("div", "bars", ...bars),
    el("div", "axis muted", el("span", "", "0"), el("span", "", duration(span))));
}

/** @type {View} */
function timelineView(accesses, runs) {
  if (accesses.length === 0) return nothing("No accesses.");

  const start = runs.reduce((first, run) => Math.min(first, run.started), Infinity);
  const span = runs.reduce((last, run) => Math.max(last, run.started - start + run.ms), 1);
  /** @param {Access} access */
  const timeOf = (access) => access.run.started - start + access.ms;

  return el("div", "", histogram(accesses, timeOf, span), table([
    ["Time", "number", (access) => duration(timeOf(access))],
    ["Verdict", "", (access) => badge(access.level, access.verdict)],
    ["Operation", "", (access) => access.op],
    ["Target", "wide", (access) =>
      el("div", "", el("code", "", access.target), explanation(access))],
    ["Program", "", actor],
  ], [...accesses].sort((a, b) => timeOf(a) - timeOf(b) || a.id - b.id)));
}

/** @type {View} */
function networkView(accesses, runs) {
  const traffic = groupBy(runs.flatMap((run) => run.traffic), (flow) => flow.target);
  const groups = groupBy(accesses.filter(isNetwork),
    (each) => `${each.op} ${each.verdict} ${each.target}`);
  /** @param {Access} access */
  const flows = ({ op, verdict, target }) =>
    (op === "connect" && verdict === "allowed" && traffic.get(target)) || [];
  /** @param {Access} access @param {"sent" | "received"} way */
  const volume = (access, way) =>
    flows(access).length > 0 && size(sum(flows(access), (flow) => flow[way]));
  /** @param {string[]} words */
  const distinct = (words) => [...new Set(words)].join(", ");

  if (groups.size === 0) return nothing("No use of the network or of sockets.");
  return table([
    ["Verdict", "", ([first]) => badge(first.level, first.verdict)],
    ["Operation", "", ([first]) => first.op],
    ["Destination", "wide", ([first]) => el("div", "", el("code", "", first.target), " ",
      el("span", "muted", distinct(flows(first).map((flow) => flow.address)
        .filter((address) => address !== first.target))), explanation(first))],
    ["Programs", "", (group) => distinct(group.map((access) => access.program.name))],
    ["Times", "number", (group) => digits(sum(group, (access) => access.count))],
    ["Sent", "number", ([first]) => volume(first, "sent")],
    ["Received", "number", ([first]) => volume(first, "received")],
  ], [...groups.values()]);
}

/** @type {View} */
function rulesView(accesses, runs, query) {
  const byRule = groupBy(accesses, (access) => access.rule);
  const same = groupBy(runs.flatMap((run) => run.rules), (rule) => `${rule.text}\n${rule.source}`);
  const rules = [...same.values()].map((copies) => {
    const uses = copies.flatMap((rule) => byRule.get(rule) ?? []);
    const allowed = sum(uses, (use) => (use.verdict === "allowed" ? use.count : 0));

    return { rule: copies[0], allowed, stopped: sum(uses, (use) => use.count) - allowed };
  }).filter(({ rule, allowed, stopped }) =>
    allowed + stopped > 0 || rule.text.toLowerCase().includes(query));

  if (rules.length === 0) return nothing("No rules.");
  return table([
    ["Rule", "wide", ({ rule, allowed, stopped }) =>
      el("code", allowed + stopped ? "" : "muted", rule.text)],
    ["Source", "muted", ({ rule }) => rule.source],
    ["Allowed", "number", ({ allowed }) => digits(allowed)],
    ["Stopped", "number", ({ stopped }) => digits(stopped)],
  ], rules.sort((a, b) => b.allowed + b.stopped - a.allowed - a.stopped));
}
