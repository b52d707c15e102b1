// The views that are trees: processes and files.

// How many nodes may open by themselves; the rest wait for a click.
const OPEN_BUDGET = 60;

/**
 * How many of the accesses have each level.
 * @param {Access[]} accesses
 */
function tally(accesses) {
  const counts = LEVELS.map(() => 0);

  for (const { level } of accesses) counts[level]++;
  return el("span", "tally", ...[ALERT, NOTICE, ROUTINE, ALLOWED]
    .filter((level) => counts[level] > 0)
    .map((level) => level >= NOTICE ? badge(level, plural(counts[level], LEVELS[level]))
      : el("span", "muted", `${digits(counts[level])} ${LEVELS[level]}`)));
}

/** @param {Run} run @param {Map<Program, Access[]>} byProgram @param {string} query */
function processTree(run, byProgram, query) {
  const known = new Map(run.programs.map((program) => [program.id, program]));
  const wanted = new Set(run.programs.filter((program) =>
    byProgram.has(program) || program.command.toLowerCase().includes(query)));
  let budget = OPEN_BUDGET;

  // A Set's iteration takes in what is added meanwhile, so this reaches every ancestor.
  for (const program of wanted) {
    const parent = known.get(program.parent);

    if (parent) wanted.add(parent);
  }

  const children = groupBy(run.programs.filter((program) => wanted.has(program)),
    (program) => (known.has(program.parent) ? program.parent : 0));

  /** @param {Program} program @returns {Node} */
  const node = (program) => {
    const below = children.get(program.id);
    const label = el("span", "node", el("code", "", program.command),
      el("span", "muted", `pid ${program.pid}, at ${duration(program.ms)}`),
      tally(byProgram.get(program) ?? []));

    return below ? branch(label, () => pagedList(below, node), budget-- > 0)
                 : el("div", "leaf", label);
  };

  return pagedList(children.get(0) ?? [], node);
}

/** @type {View} */
function processesView(accesses, runs, query) {
  const byProgram = groupBy(accesses, (access) => access.program);

  if (runs.every((run) => run.programs.length === 0)) return nothing("No programs were seen.");
  return el("div", "tree", runs.length === 1 ? processTree(runs[0], byProgram, query)
    : pagedList(runs, (run) =>
      branch(el("span", "", run.id), () => processTree(run, byProgram, query), runs.length <= 3)));
}

/**
 * Sorts accesses by the path component that starts at offset, worst first. An access to a folder
 * itself goes with those to its contents.
 * @param {Access[]} accesses
 * @param {number} offset
 */
function byComponent(accesses, offset) {
  /** @param {Access} access */
  const component = ({ target }) =>
    target.slice(offset, target.indexOf("/", offset) + 1 || undefined);
  const names = new Set(accesses.map(component));

  return [...groupBy(accesses, (access) => {
    const name = component(access);

    return names.has(`${name}/`) ? `${name}/` : name;
  })];
}

/** @param {string} name @param {Access[]} accesses */
function fileLeaf(name, accesses) {
  const kinds = groupBy(accesses,
    ({ op, verdict }) => (verdict === "allowed" ? op : `${op} ${verdict}`));

  return el("div", "leaf",
    el("span", "node", el("code", `target ${LEVELS[worstOf(accesses)]}`, name || "."),
      ...[...kinds].map(([kind, same]) => badge(worstOf(same), kind)),
      el("span", "muted", [...new Set(accesses.map((access) => access.program.name))].join(", "))),
    explanation(accesses[0]));
}

/** @type {View} */
function filesView(accesses) {
  const files = accesses.filter(isFile);
  let budget = OPEN_BUDGET;

  /** @param {Access[]} inside @param {number} offset @returns {Node} */
  const folder = (inside, offset) => pagedList(byComponent(inside, offset), ([name, below]) => {
    if (!name.endsWith("/")) return fileLeaf(name, below);

    // Folders that hold just one folder share a line.
    for (let next; (next = byComponent(below, offset + name.length)).length === 1 &&
         next[0][0].endsWith("/");)
      name += next[0][0];

    const worst = worstOf(below);
    const label = el("span", "node", el("code", `target strong ${LEVELS[worst]}`, name),
      tally(below));
    const open = offset === 0 || worst >= NOTICE || files.length <= OPEN_BUDGET;

    return branch(label, () => folder(below, offset + name.length), open && budget-- > 0);
  });

  return files.length ? el("div", "tree", folder(files, 0)) : nothing("No files.");
}
