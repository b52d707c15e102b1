// The run as a story: its commands in order, and what the chosen one did.

const LINES_PER_PART = 8;

/** Below this width, what a command did goes under it instead of beside the list. */
const narrow = matchMedia("(width < 860px)");

/**
 * @typedef {{findings: Row[], changes: Change[], contacts: Row[],
 *            requests: HttpRequest[]}} Deeds
 */

/**
 * What each command did, with all that it started.
 * @param {Scope} scope
 * @returns {(command: Command) => Deeds}
 */
function deedsIn(scope) {
  /** @param {{commands: number[]}} item */
  const doers = (item) => withAncestors(report.commands, item.commands);
  const findings = fileUnder(findingsIn(scope), doers);
  const changes = fileUnder(scope.changes, doers);
  const contacts = fileUnder(scope.rows.filter(isContact), doers);
  const requests = fileUnder(scope.requests, doers);

  return ({ id }) => ({
    findings: findings.get(id) ?? [], changes: changes.get(id) ?? [],
    contacts: contacts.get(id) ?? [], requests: requests.get(id) ?? [],
  });
}

/** @param {Change} change */
const changeBadges = ({ verb, fate }) =>
  [badge(verb, verb), fate !== "applied" && badge("routine", fate)];

/** @param {Scope} scope @param {Command} command @param {Deeds} deeds */
function deedsPanel(scope, command, { findings, changes, contacts, requests }) {
  const most = scope.onPaper ? PAPER_SIZE : LINES_PER_PART;
  const inside = withDescendants(scope.onPaper ? [] : report.commands, command.id);
  const accesses = scope.onPaper ? 0
    : sum(scope.rows, (row) => Number(row.commands.some((id) => inside.has(id))));
  /** @param {string} title @param {unknown[]} items @param {Node} list */
  const part = (title, items, list) =>
    items.length > 0 && el("section", "", el("h3", "", title), list);

  return el("div", "deeds",
    el("header", "", command.id ? raw(command.text, "script") : el("b", "", command.text),
      el("div", "line muted",
        command.id > 0 && el("span", "", `#${command.id}, at ${duration(command.ms)}`),
        command.id > 0 && isMerged && el("span", "", "in ", raw(command.run.id)),
        command.parent > 0 && el("span", "", "from ", commandLinks(scope, [command.parent])),
        packageBadge(command),
        link(addressOf(scope.state, { tab: "Accesses", within: String(command.id) }), "", "",
          plural(accesses, "access")))),
    part("Findings", findings,
      someOf(inGroups(findings), most, (rows) => finding(scope, rows, command.id))),
    part("Changes", changes, someOf(changes, most, (change) =>
      el("div", "line deed", changeBadges(change), raw(change.words)))),
    part("Hosts", contacts, someOf(contacts, most, (row) =>
      el("div", "line deed",
        isAbout(row, FAILED) ? badge("routine", "failed") : badge("allowed", "reached"),
        raw(row.target), muted("by ", raw(programOf(row)))))),
    part("Requests", requests,
      someOf(requests, most, (request) => el("div", "deed", raw(request.words)))),
    findings.length + changes.length + contacts.length === 0 && !scope.onPaper &&
      nothing("findings, changes or hosts"));
}

/** @param {Scope} scope @param {Command} command @param {Deeds} deeds */
function commandEntry({ state }, command, { findings, changes, contacts }) {
  const hosts = distinct(contacts.map((row) => row.target)).length;
  const counts = [changes.length && plural(changes.length, "change"),
    hosts && plural(hosts, "host")];

  return link(addressOf(state, { command: String(command.id) }), `command ${command.id}`,
    `entry ${findings.length ? worstOf(findings) : "quiet"} ${command.parent ? "nested" : ""}`,
    el("span", "ordinal", `#${command.id}`),
    el("span", "asked", command.id ? raw(command.text, "clipped") : muted(command.text),
      el("span", "line", tally(findings), packageBadge(command),
        counts.map((count) => count !== 0 && muted(count)))),
    command.id > 0 && el("span", "muted time", duration(command.ms)));
}

/** @param {Scope} scope */
function commandsView(scope) {
  const { commands, state, onPaper } = scope;
  const deedsOf = deedsIn(scope);

  if (commands.length === 0) return nothing("commands");

  // Until the reader chooses: the first to make the worst finding, else to change anything.
  const worst = inGroups(findingsIn(scope))[0]?.[0].commands ?? [];
  const asked = commands.find(({ id }) => String(id) === state.command);
  const likely = asked ?? commands.find(({ id }) => id === worst[0]) ??
    commands.find((command) => command.id && deedsOf(command).changes.length) ?? commands[0];
  const [shown, pager] = pageOf(scope, commands,
    Math.floor(commands.indexOf(likely) / PAGE_SIZE) + 1);
  const chosen = shown.includes(likely) ? likely : shown[0];
  const inline = onPaper || narrow.matches;
  const list = el("nav", "entries", shown.map((command, index) => {
    const entry = commandEntry(scope, command, deedsOf(command));

    entry.ariaCurrent = String(command === chosen && !onPaper);
    entry.tabIndex = command === chosen ? 0 : -1;
    return el("div", "",
      isMerged && command.id > 0 &&
        (shown[index - 1]?.run !== command.run || !shown[index - 1].id) &&
        el("h3", "", "Run ", raw(command.run.id)),
      entry,
      (onPaper || (inline && command === chosen)) && deedsPanel(scope, command, deedsOf(command)));
  }));

  list.ariaLabel = "Commands, in order";
  list.onkeydown = (event) => stepThrough(event, ".entry", "ArrowUp", "ArrowDown");
  return el("div", "",
    el("div", inline ? "story inline" : "story", list,
      !inline && deedsPanel(scope, chosen, deedsOf(chosen))),
    pager);
}

/**
 * Moves along a row of links with two arrow keys, Home and End, and follows the one it comes to.
 * @param {KeyboardEvent} event
 * @param {string} selector
 * @param {string} back
 * @param {string} forth
 */
function stepThrough(event, selector, back, forth) {
  const links = /** @type {HTMLElement[]} */ (
    [.../** @type {HTMLElement} */ (event.currentTarget).querySelectorAll(selector)]);
  const at = links.indexOf(/** @type {HTMLElement} */ (event.target));
  const to = { [back]: at - 1, [forth]: at + 1, Home: 0, End: -1 }[event.key];

  if (at < 0 || to === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  links.at(to % links.length)?.focus();
  links.at(to % links.length)?.click();
}
