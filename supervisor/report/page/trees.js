// The views that are trees: processes and files.

// How many nodes may open by themselves; the rest wait for a click.
const OPEN_BUDGET = 60;

/** @param {Row[]} rows */
const totals = (rows) => [...tally(rows), rows.length > 0 && muted(plural(rows.length, "access"))];

/**
 * A process counts what its children did too, so folding it hides nothing.
 * @param {Scope} scope
 */
function processesView({ state, rows, programs, onPaper }) {
  const wanted = withAncestors(report.programs, programs.map(({ id }) => id));
  const children =
    groupBy(report.programs.filter(({ id }) => wanted.has(id)), (each) => each.parent);
  const byProgram = fileUnder(rows, (row) => withAncestors(report.programs, row.programs));
  const most = onPaper ? PAPER_SIZE : PAGE_SIZE;
  let budget = onPaper ? PAPER_SIZE : OPEN_BUDGET;

  /** @param {Program} program @returns {Node} */
  const node = ({ id, run, parent, pid, ms, text }) => {
    const below = children.get(id);
    const address = addressOf(state, { tab: "Accesses", process: String(id), sort: "Verdict" });
    const label = el("span", "line", link(address, "", "", raw(text)),
      muted(`pid ${pid}, at ${duration(ms)}`), isMerged && !parent && muted("in ", raw(run.id)),
      totals(byProgram.get(id) ?? []));

    return below ? branch(label, () => someOf(below, most, node), budget-- > 0)
                 : el("div", "leaf", label);
  };

  if (programs.length === 0) return nothing("processes");
  return el("div", "tree", someOf(children.get(0) ?? [], most, node));
}

/**
 * Sorts rows by the path component that starts at offset, worst first. An access to a folder itself
 * goes with those to its contents.
 * @param {Row[]} rows
 * @param {number} offset
 */
function byComponent(rows, offset) {
  /** @param {Row} row */
  const component = ({ target }) =>
    target.slice(offset, target.indexOf("/", offset) + 1 || undefined);
  const names = new Set(rows.map(component));

  return [...groupBy(rows, (row) => {
    const name = component(row);

    return names.has(`${name}/`) ? `${name}/` : name;
  })];
}

/** @param {Scope} scope @param {string} name @param {Row[]} rows */
function fileLeaf(scope, name, rows) {
  const kinds =
    groupBy(rows, ({ op, verdict }) => (verdict === "allowed" ? op : `${op} ${verdict}`));

  return el("div", "leaf",
    el("span", "line", raw(name || ".", `dotted ${worstOf(rows)}`),
      [...kinds].map(([kind, same]) => badge(worstOf(same), kind)),
      raw(distinct(rows.map(programOf)).join(", "), "muted"),
      commandLinks(scope, distinct(rows.flatMap((row) => row.commands)))),
    rows[0].permits.map(permitLine));
}

/** @param {Scope} scope */
function filesView(scope) {
  const files = scope.rows.filter(isFile);
  const most = scope.onPaper ? PAPER_SIZE : PAGE_SIZE;
  let budget = OPEN_BUDGET;

  /** @param {Row[]} inside @param {number} offset @returns {Node} */
  const folder = (inside, offset) => someOf(byComponent(inside, offset), most, ([name, below]) => {
    if (!name.endsWith("/")) return fileLeaf(scope, name, below);

    // Folders that hold just one folder share a line.
    for (let next; (next = byComponent(below, offset + name.length)).length === 1 &&
         next[0][0].endsWith("/");)
      name += next[0][0];

    const label = el("span", "line", raw(name, `dotted strong ${worstOf(below)}`), totals(below));
    const open = offset === 0 || below.some((row) => row.standsOut) || files.length <= OPEN_BUDGET;

    return branch(label, () => folder(below, offset + name.length), open && budget-- > 0);
  });

  return files.length ? el("div", "tree", folder(files, 0)) : nothing("files");
}
