// Building blocks. Strings only ever become text nodes, and links only ever lead into the page.

/** @typedef {Node | string | false | undefined} Child */

const PAGE_SIZE = 200;
const PAPER_SIZE = 2000;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {...(Child | Child[])} children
 */
function el(tag, classes, ...children) {
  const element = document.createElement(tag);

  if (classes) element.className = classes;
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Whatever the sandbox had a say in goes here, where it is drawn in the order of its characters.
 * @param {string} text
 */
const raw = (text, classes = "") => el("code", classes, text);

/** @param {...Child} children */
const muted = (...children) => el("span", "muted", children);

/** @param {string} tone @param {string} text */
const badge = (tone, text) => el("span", `badge ${tone}`, text);

/** @param {string} what */
const nothing = (what) => el("p", "nothing", `No ${what}`,
  report.outline.complete ? "." : " recorded, but the audit is incomplete.");

/**
 * @param {string} address
 * @param {string} key by which it gets the focus back once the view has been drawn again
 * @param {string} classes
 * @param {...(Child | Child[])} children
 */
function link(address, key, classes, ...children) {
  const anchor = el("a", classes, ...children);

  anchor.href = address;
  anchor.dataset.key = key;
  return anchor;
}

/**
 * The page of items that the state asks for, and the links to the others.
 * @template Item
 * @param {Scope} scope
 * @param {Item[]} items
 * @returns {[Item[], Child]}
 */
function pageOf({ state, onPaper }, items, fallback = 1) {
  if (onPaper)
    return [items.slice(0, PAPER_SIZE), items.length > PAPER_SIZE &&
      el("p", "nothing", `and ${digits(items.length - PAPER_SIZE)} more, which are not printed`)];

  const last = Math.ceil(items.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(last, Math.floor(Number(state.page)) || fallback));
  const shown = items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const start = (page - 1) * PAGE_SIZE;
  /** @param {string} label @param {number} to */
  const step = (label, to) => {
    const anchor = link(addressOf(state, { page: String(to) }), label, "", label);

    anchor.ariaDisabled = String(to === page);
    return anchor;
  };

  return [shown, last > 1 && el("nav", "pager",
    step("First", 1), step("Previous", Math.max(1, page - 1)),
    muted(`${digits(start + 1)}–${digits(start + shown.length)} of ${digits(items.length)}`),
    step("Next", Math.min(last, page + 1)), step("Last", last))];
}

/**
 * The first items of a list that lies inside another, and a button for more.
 * @template Item
 * @param {Item[]} items
 * @param {number} first
 * @param {(item: Item) => Node} render
 */
function someOf(items, first, render) {
  const list = el("div", "some", items.slice(0, first).map((item) => render(item)));
  const more = el("button", "more", `and ${digits(items.length - first)} more`);

  more.onclick = () => {
    const rest = someOf(items.slice(first), Math.max(PAGE_SIZE, 4 * first), render);

    rest.tabIndex = -1;
    more.replaceWith(rest);
    rest.focus({ preventScroll: true });
  };
  if (items.length > first) list.append(more);
  return list;
}

/**
 * @template Item
 * @typedef {{title: string, classes?: string, value: (item: Item) => string | number,
 *            cell?: (item: Item) => Child | Child[]}} Column
 */

/**
 * A table that any column sorts.
 * @template Item
 * @param {Scope} scope
 * @param {Column<Item>[]} columns
 * @param {Item[]} items
 */
function table(scope, columns, items, defaultSort = "") {
  const sort = scope.state.sort || defaultSort;
  const sign = sort[0] === "-" ? -1 : 1;
  const sorter = columns.find(({ title }) => title === sort.replace("-", ""));
  const sorted = !sorter ? items : items
    .map((item) => ({ item, value: sorter.value(item) }))
    .sort((a, b) => sign * (a.value < b.value ? -1 : Number(a.value > b.value)))
    .map(({ item }) => item);
  const [shown, pager] = pageOf(scope, sorted);
  const head = columns.map((column) => {
    const { title, classes = "" } = column;
    const down = column === sorter ? sign > 0 : classes.includes("amount");
    const cell = el("th", classes,
      link(addressOf(scope.state, { sort: down ? `-${title}` : title }), title, "", title));

    if (column === sorter) cell.ariaSort = sign > 0 ? "ascending" : "descending";
    return cell;
  });
  /** @param {Item} item */
  const line = (item) => el("tr", "", columns.map(({ title, classes = "", value, cell }) => {
    const data = el("td", classes, cell ? cell(item) : value(item).toLocaleString("en-US"));

    data.dataset.title = title;
    return data;
  }));

  return el("div", "",
    el("table", "", el("thead", "", el("tr", "", head)), el("tbody", "", shown.map(line))), pager);
}

/**
 * A tree node whose contents are built when it is first opened.
 * @param {Node} label
 * @param {() => Node} contents
 * @param {boolean} open
 */
function branch(label, contents, open) {
  const details = el("details", "", el("summary", "", label));
  const fill = () => {
    if (details.childElementCount === 1) details.append(el("div", "children", contents()));
  };

  details.ontoggle = fill;
  if (open) fill();
  details.open = open;
  return details;
}

/**
 * Where the clipboard is refused, the text is left selected.
 * @param {string} text
 * @param {string} kind
 * @param {string} purpose
 */
function copyable(text, kind, purpose) {
  const code = raw(text, kind);
  const button = el("button", "copy", "Copy");

  button.ariaLabel = `Copy the ${kind}: ${text}`;
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(code);
      button.textContent = "Selected";
    }
    byId("status").textContent = button.textContent;
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
  return el("span", "copyable", el("span", "purpose", purpose), code, button);
}

/**
 * How many rows there are of each level that stands out.
 * @param {Row[]} rows
 */
function tally(rows) {
  const byLevel = groupBy(rows.filter((row) => row.standsOut), (row) => row.level);
  /** @type {Record<string, string>} */
  const nouns =
    { sensitive: "sensitive read", routine: "routine denial", allowed: "failing access" };

  return LEVELS.flatMap((level) => {
    const count = byLevel.get(level)?.length;

    return count ? [badge(level, plural(count, nouns[level] ?? level))] : [];
  });
}
