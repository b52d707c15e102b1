// Tabs, search and filters. A control only changes the address; draw() then follows it.

/** @type {{name: string, view: (scope: Scope) => Node, count: (scope: Scope) => number}[]} */
const TABS = [
  { name: "Commands", view: commandsView,
    count: ({ commands }) => sum(commands, ({ id }) => Number(id > 0)) },
  { name: "Findings", view: findingsView, count: (scope) => findingsIn(scope).length },
  { name: "Changes", view: changesView, count: ({ changes }) => changes.length },
  { name: "Network", view: networkView,
    count: ({ rows, requests }) => rows.filter(isNetwork).length + requests.length },
  { name: "Accesses", view: accessesView, count: ({ rows }) => rows.length },
  { name: "Processes", view: processesView, count: ({ programs }) => programs.length },
  { name: "Files", view: filesView,
    count: ({ rows }) => new Set(rows.filter(isFile).map((row) => row.target)).size },
  { name: "Rules", view: rulesView, count: ({ rules }) => rules.length },
];

/** These are always printed, and the open one with them. */
const PRINTED = ["Findings", "Commands", "Changes", "Network"];

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const opMenu = /** @type {HTMLSelectElement} */ (byId("op"));
const levelCounts = groupBy(report.rows, (row) => row.level);

/** @param {State} state */
const tabOf = (state) => TABS.find(({ name }) => name === state.tab) ?? TABS[0];

/** @param {Partial<State>} changes */
const go = (changes) => location.assign(addressOf(readState(), changes));

/** @param {Scope} scope */
function tabLinks(scope) {
  return TABS.map((tab) => {
    const count = tab.count(scope);
    const anchor = link(addressOf(scope.state, { tab: tab.name }), `tab ${tab.name}`,
      count ? "" : "empty", tab.name, " ", el("span", "count", digits(count)));
    const isOpen = tab === tabOf(scope.state);

    anchor.setAttribute("role", "tab");
    anchor.ariaSelected = String(isOpen);
    anchor.tabIndex = isOpen ? 0 : -1;
    return anchor;
  });
}

/** @param {State} state */
function levelSwitches(state) {
  const hidden = state.hide.split(",");

  return LEVELS.filter((level) => levelCounts.has(level)).map((level) => {
    const button = el("button", `chip ${level}`,
      `${level} ${digits(levelCounts.get(level)?.length ?? 0)}`);

    button.dataset.key = level;
    button.ariaPressed = String(!hidden.includes(level));
    button.onclick = () =>
      go({ hide: LEVELS.filter((each) => hidden.includes(each) !== (each === level)).join() });
    return button;
  });
}

/**
 * The filters that were set by following a link, each with the link that lifts it.
 * @param {State} state
 */
function narrowings(state) {
  const digest = pick(report.outline.digests, state.only);
  const command = pick(report.commands, state.within);
  const program = pick(report.programs, state.process);

  return Object.entries({
    only: digest && `${digest.label} ${digest.where}`.trim().toLowerCase(),
    within: command && `command #${command.id}`,
    process: program && `${program.name} (pid ${program.pid}) and its children`,
    time: state.time && state.time.split("-").map((ms) => duration(Number(ms))).join(" to "),
  }).flatMap(([key, text]) =>
    (text ? [link(addressOf(state, { [key]: "" }), "", "chip narrowing",
      "only ", raw(text))] : []));
}

/** @type {State | undefined} */
let drawn;

function draw() {
  const state = readState();
  const scope = scopeOf(state);
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const panel = byId("panel");
  const view = byId("view");

  if (searchBox.value !== state.search) searchBox.value = state.search;
  opMenu.value = state.op;
  byId("tabs").replaceChildren(...tabLinks(scope));
  byId("chips").replaceChildren(...levelSwitches(state), ...narrowings(state));
  view.ariaLabel = tabOf(state).name;
  view.replaceChildren(tabOf(state).view(scope));

  if (focused && !focused.isConnected) {
    const twin = [...panel.querySelectorAll("[data-key]")].find((element) =>
      focused.dataset.key &&
      /** @type {HTMLElement} */ (element).dataset.key === focused.dataset.key);

    /** @type {HTMLElement} */ (twin ?? view).focus({ preventScroll: true });
  }
  if (drawn && (drawn.page !== state.page || drawn.tab !== state.tab ||
                drawn.only !== state.only)) {
    const { top } = panel.getBoundingClientRect();

    if (top < 0 || top > innerHeight * 0.7) panel.scrollIntoView();
  }
  if (drawn && state.command && (drawn.command !== state.command || drawn.tab !== state.tab))
    view.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  drawn = state;
}

function drawPaper() {
  const state = readState();
  const scope = { ...scopeOf(state), onPaper: true };
  const filters = [state.search && `search “${state.search}”`, state.op && `only ${state.op}`,
    state.hide && `without ${state.hide}`, ...narrowings(state).map((chip) => chip.textContent)];

  byId("paper").replaceChildren(
    el("p", "muted", filters.filter(Boolean).join("; ")),
    ...distinct([...PRINTED, tabOf(state).name]).map((tab) => {
      const own = { ...state, tab, sort: tab === state.tab ? state.sort : "" };

      return el("section", "", el("h2", "", tab), tabOf(own).view({ ...scope, state: own }));
    }));
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark"
                                 : matchMedia("(prefers-color-scheme: dark)").matches;

  style.colorScheme = dark ? "light" : "dark";
}

// One search is one step in the history, however many keys it took.
searchBox.oninput = () => {
  const address = addressOf(readState(), { search: searchBox.value });

  if (readState().search && searchBox.value) location.replace(address);
  else location.assign(address);
};
for (const name of distinct(report.rows.map((row) => row.op)).sort())
  opMenu.append(el("option", "", name));
opMenu.onchange = () => go({ op: opMenu.value });
byId("tabs").onkeydown = (event) => stepThrough(event, "a", "ArrowLeft", "ArrowRight");
byId("theme").onclick = switchTheme;
narrow.onchange = draw;
addEventListener("hashchange", draw);
addEventListener("beforeprint", drawPaper);
addEventListener("afterprint", () => byId("paper").replaceChildren());
showSummary();
draw();
