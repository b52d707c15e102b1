// What is on show. The address holds all of it, so Back, Forward, reloading and links just work.

const BLANK = {
  tab: "", page: "", sort: "", // a column's title, after a minus if it runs down
  command: "",                 // the one that is chosen in the list of commands
  search: "", op: "",
  hide: "",                    // levels, between commas
  only: "",                    // the index of a digest
  within: "", process: "",     // the id of a command or a program, with all that it started
  time: "",                    // FROM-TO, in milliseconds
};

/**
 * @typedef {typeof BLANK} State
 * @typedef {{state: State, rows: Row[], changes: Change[], requests: HttpRequest[],
 *            commands: Command[], programs: Program[], rules: Rule[], onPaper: boolean}} Scope
 */

/** @returns {State} */
function readState() {
  const given = new URLSearchParams(location.hash.slice(1));

  return /** @type {State} */ (
    Object.fromEntries(Object.keys(BLANK).map((key) => [key, given.get(key) ?? ""])));
}

/**
 * The address of a state, with some changes. Another tab has another order, and any change but the
 * choice of a command goes back to the first page.
 * @param {State} state
 * @param {Partial<State>} changes
 */
function addressOf(state, changes) {
  const next = { ...state, ...("tab" in changes && { sort: "" }),
    ...(!("command" in changes) && { page: "" }), ...changes };

  return `#${new URLSearchParams(Object.entries(next).filter(([, value]) => value))}`;
}

/**
 * Tests whether an item's texts hold every word of a search.
 * @param {string} search
 */
function matcher(search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);

  return (/** @type {string[]} */ ...texts) => {
    const text = texts.join("\n").toLowerCase();

    return words.every((word) => text.includes(word));
  };
}

/** @param {{target: string, run: Run}} item */
const absolute = ({ target, run }) => (target[0] === "~" ? run.home + target.slice(1) : "");

/** @template Item @param {Item[]} items @param {string} index */
const pick = (items, index) => (index ? items[Number(index)] : undefined);

/**
 * What a search finds: things that it names, and what was done by or under those.
 * @param {string} search
 */
function searchFor(search) {
  const has = matcher(search);
  const runs = new Set(report.runs.filter((run) => has(run.id)));
  const places = report.runs.flatMap((run, place) => (runs.has(run) ? [place + 1] : []));
  const rules = new Set(report.rules.filter((rule) => has(rule.text, rule.source)));
  const commands = report.commands.map(({ id, run, text, pkg }) =>
    id > 0 && (runs.has(run) || has(text, pkg)));
  const programs = report.programs.map(({ run, name, text }) => runs.has(run) || has(name, text));
  /** @param {Span} span */
  const isFound = ([first, step, count]) => places.some((place) =>
    place >= first && place <= first + step * (count - 1) && (place - first) % (step || 1) === 0);
  /** @param {Row} row */
  const namesRow = (row) =>
    has(row.target, absolute(row), row.reason, programOf(row), row.rule.text);
  /** @param {Change} change */
  const namesChange = (change) => has(change.words, change.target, absolute(change), change.verb);

  return {
    rules, commands, programs, namesRow, namesChange,
    /** @param {HttpRequest} request */
    request: (request) => request.commands.some((id) => commands[id]) || has(request.words),
    /** @param {Row} row */
    row: (row) =>
      row.commands.some((id) => commands[id]) || row.runs.some(isFound) || namesRow(row),
    /** @param {Change} change */
    change: (change) =>
      change.commands.some((id) => commands[id]) || runs.has(change.run) || namesChange(change),
  };
}

/**
 * Applies a state's search and filters to the report.
 * @param {State} state
 * @returns {Scope}
 */
function scopeOf(state) {
  const found = state.search.trim() ? searchFor(state.search) : undefined;
  const hidden = new Set(state.hide.split(","));
  const digest = pick(report.outline.digests, state.only);
  const command = pick(report.commands, state.within);
  const program = pick(report.programs, state.process);
  const inCommand = command && withDescendants(report.commands, command.id);
  const inProgram = program && withDescendants(report.programs, program.id);
  const [from, to] = state.time ? state.time.split("-").map(Number) : [0, Infinity];
  /** @param {number[]} ids @param {Set<number> | undefined} chosen */
  const meets = (ids, chosen) => !chosen || ids.some((id) => chosen.has(id));

  const rows = report.rows.filter((row) => !hidden.has(row.level) &&
    (!state.op || row.op === state.op) && (!digest || isAbout(row, digest.topic)) &&
    row.ms >= from && row.ms < to && meets(row.commands, inCommand) &&
    meets(row.programs, inProgram) && (!found || found.row(row)));
  // A change has no level, process or time, so these go by the accesses that made it.
  const byAccess = Boolean(state.op || state.time || program);
  const touched = new Set(byAccess ? rows.flatMap(({ op, target }) =>
    (op === "write" || op === "delete" ? [target] : [])) : []);
  const changes = report.changes.filter((change) => (!digest || change.digest === digest) &&
    (!byAccess || touched.has(change.target)) && meets(change.commands, inCommand) &&
    (!found || found.change(change)));

  const narrowed = byAccess || Boolean(state.hide || digest || command);
  const requests = report.requests.filter((request) => !byAccess && !digest &&
    meets(request.commands, inCommand) && (!found || found.request(request)));
  const usedRules = new Set(rows.map((row) => row.rule));
  /**
   * Which commands or programs stay. Sharing libc with one that a search names is not enough.
   * @param {(item: Row | Change) => number[]} doersOf
   * @param {boolean[] | undefined} named
   */
  const staying = (doersOf, named) => {
    /** @param {(Row | Change)[]} items */
    const doers = (items) => {
      const did = new Uint8Array(Math.max(report.commands.length, report.programs.length));

      for (const item of items) for (const id of doersOf(item)) did[id] = 1;
      return did;
    };
    const active = doers([...rows, ...changes]);
    const didIt = found &&
      doers([...rows.filter(found.namesRow), ...changes.filter(found.namesChange)]);

    return (/** @type {{id: number}} */ { id }) =>
      (active[id] || (id > 0 && !narrowed)) && (!didIt || didIt[id] || named?.[id]);
  };

  return {
    state, rows, changes, requests,
    commands: report.commands.filter(({ id }) => !inCommand || inCommand.has(id))
      .filter(staying((item) => item.commands, found?.commands)),
    programs: report.programs.filter(({ id }) => !inProgram || inProgram.has(id))
      .filter(staying((item) => ("programs" in item ? item.programs : []), found?.programs)),
    rules: report.rules.filter((rule) => !found || found.rules.has(rule) || usedRules.has(rule)),
    onPaper: false,
  };
}
