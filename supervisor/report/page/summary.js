// The top of the page: the answer.

const EXAMPLES = 4;

/** @param {Run} run */
function runLine(run) {
  const when = `${new Date(run.started).toISOString().slice(0, 19).replace("T", " ")} UTC`;
  const facts = [run.id, when, `in ${run.cwd}`, `${run.outcome} after ${duration(run.ms)}`];

  return el("div", "run", el("code", "command", run.command),
    el("div", "muted", facts.join(" · ")));
}

/**
 * @param {string} title
 * @param {string} figure
 * @param {string} tone
 * @param {Node[]} lines
 */
const card = (title, figure, tone, lines) =>
  el("article", `card ${tone}`, el("h2", "", title), el("div", "figure", figure),
    el("ul", "", ...lines));

/** @param {string} text */
const remark = (text) => el("li", "muted", text);

/** @param {Access} access */
const isInProject = ({ target, run }) => target.startsWith(`${run.project}/`);

/** @param {Access} access */
const briefTarget = (access) =>
  access.target.slice(isInProject(access) ? access.run.project.length + 1 : 0);

/**
 * A card that counts the distinct targets of some accesses and names the first few.
 * @param {string} title
 * @param {string} noun
 * @param {Access[]} accesses
 * @param {string} ifNone
 */
function targetCard(title, noun, accesses, ifNone) {
  const targets = [...groupBy(accesses, (access) => access.target).values()];
  const worst = worstOf(accesses);
  const lines = targets.slice(0, EXAMPLES).map(([access]) => {
    const line = el("li", `target ${LEVELS[access.level]}`, briefTarget(access));

    line.title = access.target;
    return line;
  });

  if (targets.length > EXAMPLES)
    lines.push(remark(`and ${digits(targets.length - EXAMPLES)} more`));
  if (targets.length === 0) return card(title, "None", "", [remark(ifNone)]);
  return card(title, plural(targets.length, noun), worst >= NOTICE ? LEVELS[worst] : "", lines);
}

/**
 * Findings come first, then the project's own files, then git's.
 * @param {Access[]} changed
 */
function changesCard(changed) {
  /** @param {Access} access */
  const rank = (access) =>
    3 * access.level + (isInProject(access) ? 2 - Number(access.target.includes("/.git/")) : 0);
  /** @param {Access[]} accesses */
  const paths = (accesses) => new Set(accesses.map((access) => access.target)).size;
  const inside = paths(changed.filter(isInProject));
  const result = targetCard("Changed", "path", changed.sort((a, b) => rank(b) - rank(a)),
    "Nothing outside temporary folders");

  if (inside < paths(changed))
    result.querySelector("h2")?.append(el("span", "aside", `${digits(inside)} in the project`));
  return result;
}

/** @param {Run[]} runs */
function auditCard(runs) {
  const gaps = new Set(runs.flatMap((run) => run.gaps));
  const spots = groupBy(runs.flatMap((run) => run.blindSpots), (spot) => spot.what);
  const lines = [...gaps].map((gap) => el("li", "", gap));

  lines.push(remark(`Sensor: ${[...new Set(runs.map((run) => run.sensor))].join(", ")}`));
  if (sum(runs, (run) => run.lost) === 0) lines.push(remark("No events lost"));
  if (spots.size === 0) lines.push(remark("No blind spots"));
  for (const [what, each] of spots)
    lines.push(el("li", "",
      `Blind spot: ${what} (${plural(sum(each, (spot) => spot.count), "time")})`));
  return gaps.size ? card("Audit", "Incomplete", "alert", lines)
                   : card("Audit", "Complete", "allowed", lines);
}

/** @param {Run[]} runs @param {Access[]} accesses */
function headline(runs, accesses) {
  const parts = [ALERT, NOTICE].flatMap((level) => {
    const count = accesses.filter((access) => access.level === level).length;

    return count ? [el("span", `tinted ${LEVELS[level]}`, plural(count, LEVELS[level]))] : [];
  });
  const caveat = runs.some((run) => run.gaps.length) ? ", in an incomplete audit" : "";

  if (parts.length === 0) return ["No alerts or notices", caveat];
  return parts.length === 1 ? [parts[0], caveat] : [parts[0], " and ", parts[1], caveat];
}

/** @param {Run[]} runs @param {Access[]} accesses */
function showSummary(runs, accesses) {
  const stopped = accesses.filter((access) => access.verdict !== "allowed");
  const routine = stopped.filter((access) => access.level === ROUTINE).length;
  const reached = accesses.filter(({ op, verdict }) => op === "connect" && verdict === "allowed");

  document.title = `limen audit: ${runs.length === 1 ? runs[0].id : plural(runs.length, "run")}`;
  byId("answer").append(...headline(runs, accesses));
  byId("runs").append(runs.length === 1 ? runLine(runs[0])
    : branch(el("span", "", plural(runs.length, "run")), () => pagedList(runs, runLine),
      runs.length <= 3));
  byId("cards").append(
    targetCard("Refused", "target", stopped.filter((access) => access.level >= NOTICE),
      routine ? `Apart from ${plural(routine, "routine denial")}` : "The policy stopped nothing"),
    changesCard(accesses.filter((access) => access.change)),
    targetCard("Reached", "host", reached.filter((access) => !isFile(access)),
      "No connection was seen"),
    auditCard(runs));
}
