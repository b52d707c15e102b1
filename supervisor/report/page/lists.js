// The views that are tables: changes, the network, every access and the rules.

const BARS = 60;

/** @param {Scope} scope @returns {Column<{commands: number[]}>} */
const commandsColumn = (scope) => ({
  title: "Commands",
  value: ({ commands }) => commands[0],
  cell: ({ commands }) => commandLinks(scope, commands),
});

/** @type {Column<Row>} */
const VERDICT_COLUMN = {
  title: "Verdict",
  value: (row) => `${LEVELS.indexOf(toneOf(row))} ${row.verdict}`,
  cell: (row) => badge(isAbout(row, FAILED) ? "routine" : toneOf(row), row.verdict),
};

/** @type {Column<Row>} */
const PROGRAM_COLUMN = { title: "Program", value: programOf, cell: (row) => raw(programOf(row)) };

/** @param {Row} row */
const targetCell = ({ target, reason, level, permits }) =>
  [raw(target), reason && el("span", `tinted ${level}`, ` ${reason}`), ...permits.map(permitLine)];

/** @param {Scope} scope */
function changesView(scope) {
  if (scope.changes.length === 0) return nothing("changes");
  return table(scope, [
    { title: "Change", value: ({ verb, fate }) => verb + fate,
      cell: (change) => el("span", "line", changeBadges(change)) },
    { title: "Path", classes: "wide", value: ({ words }) => words,
      cell: ({ words }) => raw(words) },
    commandsColumn(scope),
  ], scope.changes);
}

/** @param {Scope} scope */
function networkView(scope) {
  const rows = scope.rows.filter(isNetwork);
  const traffic = groupBy(report.runs.flatMap((run) => run.traffic), (flow) => flow.target);
  const firsts = new Set([...groupBy(rows.filter(isContact), (row) => row.target).values()]
    .map(([row]) => row));
  // Traffic is known by destination, so only its first row shows it.
  /** @param {Row} row */
  const flows = (row) => (firsts.has(row) && traffic.get(row.target)) || [];
  /** @param {string} title @param {"sent" | "received"} way @returns {Column<Row>} */
  const volume = (title, way) => ({
    title,
    classes: "amount",
    value: (row) => sum(flows(row), (flow) => flow[way]),
    cell: (row) => flows(row).length > 0 && size(sum(flows(row), (flow) => flow[way])),
  });
  /** @param {Row} row */
  const addresses = (row) => distinct(flows(row).map((flow) => flow.address))
    .filter((address) => address !== row.target).map((address) => raw(` ${address}`, "muted"));
  const requests = scope.requests.length > 0 && el("section", "tree", el("h3", "", "Requests"),
    someOf(scope.requests, scope.onPaper ? PAPER_SIZE : PAGE_SIZE, ({ words, count, commands }) =>
      el("div", "line", raw(words), count > 1 && muted(plural(count, "time")),
        commandLinks(scope, commands))));

  if (rows.length === 0) return requests || nothing("use of the network or of sockets");
  return el("div", "", table(scope, [
    VERDICT_COLUMN,
    { title: "Operation", value: (row) => row.op },
    { title: "Destination", classes: "wide", value: (row) => row.target,
      cell: (row) => [...targetCell(row), ...addresses(row)] },
    PROGRAM_COLUMN,
    commandsColumn(scope),
    { title: "Times", classes: "amount", value: (row) => row.count },
    ...(traffic.size ? [volume("Sent", "sent"), volume("Received", "received")] : []),
  ], rows), requests);
}

/**
 * When accesses were first made. A bar leads to its own, worst first.
 * @param {Scope} scope
 */
function histogram({ state, rows }) {
  const width = Math.ceil((report.span + 1) / BARS);
  const bins = groupBy(rows, (row) => Math.floor(row.ms / width));
  const tallest = Math.max(...[...bins.values()].map((bin) => bin.length));
  const bars = Array.from({ length: Math.ceil((report.span + 1) / width) }, (_, index) => {
    const bin = bins.get(index);

    if (!bin) return el("span", "");

    const time = `${index * width}-${(index + 1) * width}`;
    const fill = el("span", "");
    const bar = link(addressOf(state, { time, sort: "Verdict" }), time, worstOf(bin), fill);

    // A square root keeps one alert visible beside a thousand reads.
    fill.style.height = `${15 + 85 * Math.sqrt(bin.length / tallest)}%`;
    bar.title = bar.ariaLabel = [`${plural(bin.length, "access")} at ${duration(index * width)}`,
      ...tally(bin).map((each) => each.textContent)].join(", ");
    bar.tabIndex = bin.some((row) => row.standsOut) ? 0 : -1;
    return bar;
  });

  return el("div", "chart", el("div", "bars", bars),
    el("div", "axis muted", el("span", "", "0"), el("span", "", duration(report.span))));
}

/** @param {Scope} scope */
function accessesView(scope) {
  if (scope.rows.length === 0) return nothing("accesses");
  return el("div", "", histogram(scope), table(scope, [
    { title: "Time", classes: "time", value: (row) => row.ms, cell: (row) => duration(row.ms) },
    VERDICT_COLUMN,
    { title: "Operation", value: (row) => row.op },
    { title: "Target", classes: "wide", value: (row) => row.target, cell: targetCell },
    PROGRAM_COLUMN,
    commandsColumn(scope),
    { title: "Times", classes: "amount", value: (row) => row.count },
  ], scope.rows, "Time"));
}

/**
 * The counts are those of the whole report, whatever the filters.
 * @param {Scope} scope
 */
function rulesView(scope) {
  /** @param {Rule} rule */
  const uses = ({ allowed, stopped }) => allowed + stopped;

  if (scope.rules.length === 0) return nothing("rules");
  return table(scope, [
    { title: "Rule", classes: "wide", value: (rule) => rule.text,
      cell: (rule) => raw(rule.text, uses(rule) ? "" : "muted") },
    { title: "Source", classes: "source", value: (rule) => rule.source,
      cell: (rule) => raw(rule.source, "muted") },
    { title: "Allowed", classes: "amount", value: (rule) => rule.allowed },
    { title: "Stopped", classes: "amount", value: (rule) => rule.stopped },
  ], [...scope.rules].sort((a, b) => uses(b) - uses(a)));
}
