// The report's data, as html.c writes it. Every string is already safe to look at.

/**
 * @typedef {{text: string, source: string}} Rule
 * @typedef {{id: number, parent: number, pid: number, ms: number, name: string,
 *            command: string}} Program
 * @typedef {{target: string, address: string, sent: number, received: number}} Traffic
 * @typedef {{id: string, command: string, cwd: string, project: string, agent: string,
 *            started: number, ms: number, outcome: string, sensor: string, lost: number,
 *            gaps: string[], blindSpots: {what: string, count: number}[], rules: Rule[],
 *            traffic: Traffic[], programs: Program[]}} Run
 * @typedef {[number, number, number, number, number, number, string, string, number, string,
 *            string, string, boolean, boolean]} PackedAccess
 * @typedef {{run: Run, program: Program, rule: Rule, id: number, ms: number, count: number,
 *            op: string, verdict: string, level: number, target: string, reason: string,
 *            permit: string, change: boolean, fresh: boolean}} Access
 */

const LEVELS = ["allowed", "routine", "notice", "alert"];
const [ALLOWED, ROUTINE, NOTICE, ALERT] = LEVELS.keys();

/** @type {Program} */
const NO_PROGRAM = { id: 0, parent: 0, pid: 0, ms: 0, name: "the sandbox", command: "" };
/** @type {Rule} */
const NO_RULE = { text: "unknown", source: "not in the record" };

/**
 * The accesses come worst first.
 * @param {string} json
 * @returns {{runs: Run[], accesses: Access[]}}
 */
function unpack(json) {
  /** @type {{runs: Run[], accesses: PackedAccess[]}} */
  const { runs, accesses } = JSON.parse(json);
  const programs = runs.map((run) => new Map(run.programs.map((each) => [each.id, each])));

  return {
    runs,
    accesses: accesses.map(
      ([run, program, rule, id, ms, count, op, verdict, level, target, reason, permit, change,
        fresh]) => ({
        run: runs[run],
        program: programs[run].get(program) ?? NO_PROGRAM,
        rule: runs[run].rules[rule] ?? NO_RULE,
        id, ms, count, op, verdict, level, target, reason, permit, change, fresh,
      })),
  };
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 * @returns {Map<Key, Item[]>}
 */
function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();

  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);

    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} valueOf
 */
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

/** @param {Access[]} accesses */
const worstOf = (accesses) =>
  accesses.reduce((worst, { level }) => Math.max(worst, level), ALLOWED);

/** @param {Access} access */
const isFile = ({ target }) => target[0] === "/" || target[0] === "~";

/** @param {Access} access */
const isNetwork = ({ op }) => op === "connect" || op === "resolve" || op === "listen";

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
