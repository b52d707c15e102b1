// Findings: what happened, which command did it, the rule behind it and what would permit it.

const COMMANDS_NAMED = 3;

/** @param {State} state @param {number} id */
const commandAddress = (state, id) =>
  addressOf(BLANK, { tab: "Commands", command: String(id), search: state.search });

/** @param {Command} command */
const packageBadge = ({ pkg }) =>
  pkg && el("span", "badge package", "install script of ", raw(pkg));

/** @param {Scope} scope @param {number} id */
function commandLine({ state }, id) {
  const command = report.commands[id];

  return el("div", "line",
    link(commandAddress(state, id), "", "", id ? `#${id}` : command.text),
    id > 0 && raw(command.text, "clipped"), packageBadge(command),
    isMerged && id > 0 && muted("in ", raw(command.run.id)));
}

/** @param {Scope} scope @param {number[]} ids */
function commandLinks({ state }, ids) {
  const links = ids.slice(0, COMMANDS_NAMED).map((id) => {
    const anchor = link(commandAddress(state, id), "", "", `#${id}`);

    anchor.title = report.commands[id].text;
    return anchor;
  });

  return el("span", "line", links,
    ids.length > links.length && muted(`+${digits(ids.length - links.length)}`));
}

/** @param {Permit} permit */
const permitLine = ([option, line, replaces]) => el("div", "permit",
  copyable(option, "option", "next run"), copyable(line, "line", "config"),
  replaces && raw(replaces, "muted"));

/** @param {string} label @param {...Child} children */
const fact = (label, ...children) => [el("dt", "", label), el("dd", "", children)];

/**
 * Rows of one group. It has its own permits when it is whole and folded, as in the text report.
 * @param {Scope} scope
 * @param {Row[]} rows
 * @param {number} [chosen] a command that need not be named again
 * @returns {HTMLElement}
 */
function finding(scope, rows, chosen, unfolded = scope.onPaper) {
  const [first] = rows;
  const { group } = first;
  const brief = rows.length <= group.brief + 1 ? rows.length : group.brief;
  const isWhole = rows.length === group.size && (!unfolded || brief === rows.length);
  const shown = unfolded ? rows : rows.slice(0, brief);
  const permits = isWhole ? group.permits
    : [...groupBy(shown.flatMap((row) => row.permits), String).values()].map(([permit]) => permit);
  const isScript = (/** @type {number} */ id) => Number(Boolean(report.commands[id].pkg));
  const commands = distinct(rows.flatMap((row) => row.commands)).filter((id) => id !== chosen)
    .sort((a, b) => isScript(b) - isScript(a) || a - b);
  const most = scope.onPaper ? PAPER_SIZE : PAGE_SIZE;
  const more = el("button", "more", `and ${digits(rows.length - brief)} more`);
  const element = el("article", "finding",
    el("div", "level", badge(first.level, first.level),
      isAbout(first, KNOWN) && badge("routine", "known")),
    el("div", "",
      someOf(shown, most, (row) => el("div", "line", raw(row.target, "strong"),
        muted(`${row.op} ${row.verdict}, by `, raw(programOf(row)),
          row.count > 1 && `, ${plural(row.count, "time")}`),
        rows.length > 1 && commands.length > 1 && commandLinks(scope, row.commands))),
      shown.length < rows.length && more,
      el("dl", "",
        first.reason && fact("why", el("span", `tinted ${first.level}`, first.reason)),
        commands.length > 0 && fact("command",
          someOf(commands, scope.onPaper ? most : COMMANDS_NAMED, (id) => commandLine(scope, id))),
        (isMerged || chosen === undefined) && fact("run", runsOf(first)),
        fact("rule", raw(first.rule.text), " ", raw(`(${first.rule.source})`, "muted")),
        permits.length > 0 && fact("permit", someOf(permits, most, permitLine)))));

  more.onclick = () => {
    const whole = finding(scope, rows, chosen, true);

    whole.tabIndex = -1;
    element.replaceWith(whole);
    whole.focus({ preventScroll: true });
  };
  return element;
}

/** @param {Row} row */
function runsOf(row) {
  const others = sum(row.runs, ([, , count]) => count) - 1;

  return el("span", "", raw(row.run.id), others > 0 && muted(` and ${digits(others)} more`));
}

/**
 * What stands out; or, of a digest that was chosen, every refusal.
 * @param {Scope} scope
 */
const findingsIn = ({ rows, state }) =>
  rows.filter((row) => row.standsOut || (state.only && row.level !== "allowed"));

/** @param {Row[]} rows */
const inGroups = (rows) => [...groupBy(rows, (row) => row.group).values()]
  .sort(([a], [b]) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));

/** @param {Scope} scope */
function findingsView(scope) {
  const [groups, pager] = pageOf(scope, inGroups(findingsIn(scope)));

  if (groups.length === 0) return nothing("findings");
  return el("div", "", groups.map((rows) => finding(scope, rows)), pager);
}
