// The report's data, as html.c writes it. Every string is already safe to look at. What the report
// concludes (its headline, digests, groups and permits) is worked out in C, and only laid out here.

/**
 * @typedef {{topic: number, label: string, figure: string, where: string, examples: string[],
 *            count: number}} Digest
 * @typedef {{headline: string, level: number, complete: boolean, blind: boolean,
 *            digests: Digest[], caveats: string[], itself: string}} Outline
 * @typedef {{target: string, address: string, sent: number, received: number}} Traffic
 * @typedef {{id: string, command: string, cwd: string, home: string, started: number, ms: number,
 *            outcome: string, sensor: string, gaps: string[], grants: {rule: string, ms: number}[],
 *            blindSpots: {what: string, count: number}[], traffic: Traffic[]}} Run
 * @typedef {{text: string, source: string, allowed: number, stopped: number}} Rule
 * @typedef {{id: number, run: Run, ms: number, parent: number, text: string,
 *            pkg: string}} Command
 * @typedef {{id: number, run: Run, ms: number, parent: number, pid: number, name: string,
 *            text: string}} Program
 * @typedef {[option: string, line: string, replaces: string]} Permit
 * @typedef {{size: number, brief: number, permits: Permit[]}} Group
 * @typedef {{run: Run, ms: number, count: number, op: string, verdict: string, level: string,
 *            target: string, reason: string, rule: Rule, programs: number[], commands: number[],
 *            runs: Span[], topics: number, standsOut: boolean, permits: Permit[],
 *            group: Group}} Row
 * @typedef {{run: Run, verb: string, fate: string, words: string, target: string,
 *            commands: number[], digest: Digest | undefined}} Change
 * @typedef {{words: string, count: number, commands: number[]}} HttpRequest
 * @typedef {[first: number, step: number, count: number]} Span
 * @typedef {{outline: [Outline], runs: Run[], rules: [number, string, string, number, number][],
 *            commands: [number, number, number, string[], string][],
 *            programs: [number, number, number, number, string, string][],
 *            rows: [number, number, number, string, string, string, string, string, number,
 *                   number[], Span[], Span[], number, boolean, boolean, Permit[]][],
 *            groups: [number, number, Permit[]][], requests: [string, number, Span[], boolean][],
 *            changes: [number, string, string, string, string, Span[], boolean][]}} Packed
 */

const LEVELS = ["alert", "notice", "sensitive", "routine", "allowed"];

// As enum topic.
const [REFUSED, SENSITIVE, KNOWN, CHANGED, REACHED, FAILED, ROUTINE] = Array(7).keys();

/**
 * The ids of some commands.
 * @param {Span[]} spans
 * @param {boolean} byItself whether command 0 is among them
 */
function expand(spans, byItself) {
  const ids = byItself ? [0] : [];

  for (const [first, step, count] of spans)
    for (let index = 0; index < count; index++) ids.push(first + step * index);
  return ids;
}

/**
 * Rows come worst first. Command 0 is the started program itself, and program 0 is limen.
 * @param {string} json
 */
function unpack(json) {
  /** @type {Packed} */
  const packed = JSON.parse(json);
  const { runs, outline: [outline] } = packed;
  const origin = runs.reduce((first, run) => Math.min(first, run.started), Infinity);
  const none = { id: 0, run: runs[0], ms: 0, parent: 0 };
  /** @type {Rule[]} */
  const rules = packed.rules.map(([, text, source, allowed, stopped]) =>
    ({ text, source, allowed, stopped }));
  const groupOfRow = packed.groups.flatMap(([size, brief, permits]) =>
    Array(size).fill({ size, brief, permits }));
  const digestOfChange = outline.digests.flatMap((digest) =>
    Array(digest.topic === CHANGED ? digest.count : 0).fill(digest));

  return {
    outline, runs, rules,
    span: runs.reduce((last, run) => Math.max(last, run.started - origin + run.ms), 1),
    /** @type {Command[]} */
    commands: [{ ...none, text: outline.itself, pkg: "" },
      ...packed.commands.map(([run, ms, parent, lines, pkg], index) =>
        ({ id: index + 1, run: runs[run], ms, parent, text: lines.join("\n"), pkg }))],
    /** @type {Program[]} */
    programs: [{ ...none, pid: 0, name: "the sandbox", text: "" },
      ...packed.programs.map(([run, ms, parent, pid, name, text], index) =>
        ({ id: index + 1, run: runs[run], ms, parent, pid, name, text }))],
    /** @type {Row[]} */
    rows: packed.rows.map(([run, ms, count, op, verdict, level, target, reason, rule, programs,
      commands, inRuns, topics, standsOut, byItself, permits], index) => ({
      run: runs[run],
      ms: runs[run].started - origin + ms,
      rule: rules[rule - 1],
      commands: expand(commands, byItself),
      runs: inRuns,
      group: groupOfRow[index],
      count, op, verdict, level, target, reason, programs, topics, standsOut, permits,
    })),
    /** @type {HttpRequest[]} */
    requests: packed.requests.map(([words, count, commands, byItself]) =>
      ({ words, count, commands: expand(commands, byItself) })),
    /** @type {Change[]} */
    changes: packed.changes.map(([run, verb, fate, words, target, commands, byItself], index) => ({
      run: runs[run],
      commands: expand(commands, byItself),
      digest: digestOfChange[index],
      verb, fate, words, target,
    })),
  };
}

const report = unpack(document.getElementById("data")?.textContent ?? "");
const isMerged = report.runs.length > 1;

/**
 * Files each item under every one of its keys.
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Iterable<Key>} keysOf
 * @returns {Map<Key, Item[]>}
 */
function fileUnder(items, keysOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();

  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = groups.get(key);

      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
const groupBy = (items, keyOf) => fileUnder(items, (item) => [keyOf(item)]);

/**
 * Some commands or programs, and all that they were started from.
 * @param {{parent: number}[]} all
 * @param {Iterable<number>} ids
 */
function withAncestors(all, ids) {
  const found = new Set(ids);

  // A Set's iteration takes in what is added meanwhile.
  for (const id of found) if (all[id].parent) found.add(all[id].parent);
  return found;
}

/**
 * One of them, and all that it started. A parent comes before its children.
 * @param {{id: number, parent: number}[]} all
 * @param {number} root
 */
function withDescendants(all, root) {
  const found = new Set([root]);

  for (const { id, parent } of all) if (parent && found.has(parent)) found.add(id);
  return found;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} valueOf
 */
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

/** @template Item @param {Item[]} items */
const distinct = (items) => [...new Set(items)];

/** @param {Row} row @param {number} topic */
const isAbout = (row, topic) => (row.topics & 1 << topic) !== 0;

/**
 * A finding that the baseline has too is drawn as quietly as a routine one.
 * @param {Row} row
 */
const toneOf = (row) => (isAbout(row, KNOWN) ? "routine" : row.level);

/** @param {Row[]} rows */
const worstOf = (rows) => LEVELS[
  rows.reduce((worst, row) => Math.min(worst, LEVELS.indexOf(toneOf(row))), LEVELS.length - 1)];

/** @param {Row} row */
const isFile = ({ target }) => target[0] === "/" || target[0] === "~";

/** @param {Row} row */
const isNetwork = ({ op }) => op === "connect" || op === "resolve" || op === "listen";

/** @param {Row} row */
const isContact = (row) => isAbout(row, REACHED) || isAbout(row, FAILED);

/** @param {Row} row */
const programOf = (row) => report.programs[row.programs[0] ?? 0].name;

/** @param {number} number */
const digits = (number) => number.toLocaleString("en-US");

/** @param {number} count @param {string} noun */
const plural = (count, noun) =>
  `${digits(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

/** @param {number} ms */
const duration = (ms) =>
  ms < 1000 ? `${Math.round(ms)} ms`
  : ms < 120000 ? `${(ms / 1000).toFixed(2)} s`
  : ms < 7200000 ? `${(ms / 60000).toFixed(1)} min` : `${(ms / 3600000).toFixed(1)} h`;

/** @param {number} bytes */
const size = (bytes) =>
  bytes < 1e3 ? `${bytes} B`
  : bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
