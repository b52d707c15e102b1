// The top of the page: the answer.

/** @param {Run} run */
function runLine(run) {
  const date = new Date(run.started).toJSON();

  return el("div", "run", raw(run.command, "script"),
    el("div", "line muted", raw(run.id),
      run.started > 0 && date && el("span", "", `${date.slice(0, 19).replace("T", " ")} UTC`),
      el("span", "", "in ", raw(run.cwd)),
      el("span", "", `${run.outcome} after ${duration(run.ms)}`),
      isMerged && run.gaps.length > 0 && badge("notice", "audit incomplete")),
    run.grants.map(({ rule, ms }) =>
      el("div", "muted", "granted ", raw(rule), ` after ${duration(ms)}`)));
}

/** @param {Digest} digest @param {string} text */
function digestLink(digest, text) {
  const { topic, count } = digest;
  const tab = topic === CHANGED ? "Changes"
    : topic === REACHED || topic === FAILED ? "Network" : "Findings";
  const only = String(report.outline.digests.indexOf(digest));

  return count ? link(addressOf(BLANK, { tab, only }), "", "", text) : text;
}

/**
 * The first digest of the leading topics gives the figure and examples; others get a line each.
 * @param {string} title
 * @param {number[]} leading
 * @param {number[]} following
 * @param {string} ifNone
 */
function digestCard(title, leading, following, ifNone) {
  const digests =
    report.outline.digests.filter(({ topic }) => [...leading, ...following].includes(topic));
  const lead = digests.find(({ topic }) => leading.includes(topic));
  const rest = lead ? lead.count - lead.examples.length : 0;
  const tone = !lead ? "" : !lead.count ? "notice"
    : lead.topic === REFUSED ? LEVELS[3 - report.outline.level] : "";

  return el("article", "card",
    el("h2", "", lead?.label ?? title, lead?.where && muted(` ${lead.where}`)),
    el("div", `figure ${tone}`, lead ? digestLink(lead, lead.figure) : ifNone),
    el("ul", "",
      lead?.examples.map((example) => el("li", "", raw(example))),
      lead && rest > 0 && el("li", "", digestLink(lead, `and ${digits(rest)} more`))),
    el("ul", "others", digests.filter((digest) => digest !== lead).map((digest) =>
      el("li", "", muted(`${digest.label} `),
        digestLink(digest, `${digest.figure} ${digest.where}`.trim())))));
}

function auditCard() {
  const { runs, outline: { complete, blind, caveats } } = report;
  const spots = groupBy(runs.flatMap((run) => run.blindSpots), (spot) => spot.what);
  const problems = [...distinct(runs.flatMap((run) => run.gaps)),
    ...[...spots].map(([what, each]) =>
      `blind spot: ${what} (${plural(sum(each, (spot) => spot.count), "time")})`)];
  const remarks = [`sensor ${distinct(runs.map((run) => run.sensor || "unknown")).join(", ")}`,
    complete && "no events lost", !blind && (complete ? "no blind spots" : "blind spots not known"),
    ...caveats];

  return el("article", "card", el("h2", "", "Audit"),
    el("div", `figure ${complete && !blind ? "allowed" : "notice"}`,
      complete ? "complete" : "incomplete"),
    someOf(problems, 4, (problem) => el("p", "", problem)),
    remarks.map((remark) => remark && el("p", "muted", remark)));
}

function showSummary() {
  const { runs, outline } = report;
  const [answer, ...rest] = outline.headline.split("; ");
  const tone = outline.level ? LEVELS[3 - outline.level] : rest.length ? "" : "allowed";

  document.title = `${answer} · limen ${isMerged ? plural(runs.length, "run") : runs[0].id}`;
  byId("answer").append(el("span", `tinted ${outline.complete ? tone : tone || "notice"}`, answer),
    el("span", "rest", rest.map((part) => `; ${part}`)));
  byId("runs").append(isMerged
    ? branch(el("span", "", plural(runs.length, "run")), () => someOf(runs, 20, runLine),
      runs.length <= 3)
    : runLine(runs[0]));
  byId("cards").append(
    digestCard("Findings", [REFUSED], [SENSITIVE, KNOWN, ROUTINE], "none"),
    digestCard("Changed", [CHANGED], [], "nothing"),
    digestCard("Reached", [REACHED], [FAILED], "nothing"),
    auditCard());
}
