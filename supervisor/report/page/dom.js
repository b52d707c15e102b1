// Building blocks. Strings only ever become text nodes.

/** @typedef {Node | string | false} Child */

const PAGE_SIZE = 200;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {...Child} children
 */
function el(tag, classes, ...children) {
  const element = document.createElement(tag);

  if (classes) element.className = classes;
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {number} level @param {string} text */
const badge = (level, text) => el("span", `badge ${LEVELS[level]}`, text);

/** @param {string} text */
const nothing = (text) => el("p", "nothing", text);

/**
 * Fills list a page at a time, which keeps any number of items quick. Returns the button for more.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => Node} render
 */
function paginate(list, items, render) {
  const more = el("button", "more");
  let shown = 0;

  const showPage = () => {
    list.append(...items.slice(shown, shown += PAGE_SIZE).map((item) => render(item)));
    more.textContent = `Show more (${digits(items.length - shown)} left)`;
    if (shown >= items.length) more.remove();
  };

  more.onclick = showPage;
  showPage();
  return shown < items.length && more;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Node} render
 */
function pagedList(items, render) {
  const list = el("div", "");

  return el("div", "", list, paginate(list, items, render));
}

/**
 * @template Item
 * @param {[title: string, classes: string, cell: (item: Item) => Child][]} columns
 * @param {Item[]} items
 */
function table(columns, items) {
  const head = el("tr", "", ...columns.map(([title, classes]) => el("th", classes, title)));
  const body = el("tbody", "");
  const more = paginate(body, items, (item) =>
    el("tr", "", ...columns.map(([, classes, cell]) => el("td", classes, cell(item)))));

  return el("div", "scroll", el("table", "", el("thead", "", head), body), more);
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
 * The policy line that would permit a denial.
 * @param {Access} access
 */
function permitLine({ verdict, permit }) {
  if (verdict === "allowed") return false;
  return permit ? el("code", "permit", permit) : el("span", "muted", "remove the rule");
}

/** @param {Rule} rule */
const ruleText = ({ text, source }) =>
  el("span", "", el("code", "", text), " ", el("span", "muted", `(${source})`));

/**
 * Why an access stands out, the rule behind it and what would permit it.
 * @param {Access} access
 */
function explanation(access) {
  const permit = permitLine(access);

  return access.level > ALLOWED && el("div", "explanation",
    el("span", "", el("span", "label", "rule"), ruleText(access.rule)),
    permit && el("span", "", el("span", "label", "to permit"), permit));
}
