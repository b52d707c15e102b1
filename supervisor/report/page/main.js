// Tabs, search and filters. The tab and the search are kept in the address, so they can be linked.

/** @type {Map<string, View>} */
const VIEWS = new Map([
  ["Findings", findingsView],
  ["Timeline", timelineView],
  ["Processes", processesView],
  ["Files", filesView],
  ["Network", networkView],
  ["Rules", rulesView],
]);

/** @param {Access} access @param {string} query */
const mentions = ({ target, program, rule }, query) =>
  [target, program.name, rule.text].some((text) => text.toLowerCase().includes(query));

/** @param {Run[]} runs @param {Access[]} accesses */
function showExplorer(runs, accesses) {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const op = /** @type {HTMLSelectElement} */ (byId("op"));
  const address = new URLSearchParams(location.hash.slice(1));
  const levels = new Set(LEVELS.keys());
  let tab = address.get("tab") ?? "";

  const refresh = () => {
    const query = search.value.trim().toLowerCase();
    const view = VIEWS.get(tab) ?? findingsView;
    const matching = accesses.filter((access) => levels.has(access.level) &&
      (!op.value || access.op === op.value) && (!query || mentions(access, query)));

    for (const button of byId("tabs").children)
      button.setAttribute("aria-selected", String(button.textContent === tab));
    byId("view").replaceChildren(view(matching, runs, query));
  };
  const update = () => {
    location.replace(`#${new URLSearchParams({ tab, search: search.value })}`);
    refresh();
  };

  for (const name of VIEWS.keys()) {
    const button = byId("tabs").appendChild(el("button", "", name));

    button.setAttribute("role", "tab");
    button.onclick = () => {
      tab = name;
      update();
    };
  }
  for (const level of [ALERT, NOTICE, ROUTINE, ALLOWED]) {
    const count = sum(accesses, (access) => Number(access.level === level));
    const button = byId("levels").appendChild(
      el("button", `chip ${LEVELS[level]}`, `${LEVELS[level]} ${digits(count)}`));

    button.setAttribute("aria-pressed", "true");
    button.onclick = () => {
      if (!levels.delete(level)) levels.add(level);
      button.setAttribute("aria-pressed", String(levels.has(level)));
      refresh();
    };
  }
  for (const name of [...new Set(accesses.map((access) => access.op))].sort())
    op.append(el("option", "", name));
  if (!VIEWS.has(tab)) tab = worstOf(accesses) >= NOTICE ? "Findings" : "Timeline";
  search.value = address.get("search") ?? "";
  search.oninput = update;
  op.onchange = refresh;
  refresh();
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark"
                                 : matchMedia("(prefers-color-scheme: dark)").matches;

  style.colorScheme = dark ? "light" : "dark";
}

const report = unpack(byId("data").textContent ?? "");

byId("theme").onclick = switchTheme;
showSummary(report.runs, report.accesses);
showExplorer(report.runs, report.accesses);
