// usage: node checks.js FOLDER
// Uses the pages in FOLDER as their reader would. For each check, FOLDER/NAME.result gets "ok" or
// what went wrong. page.bats makes the pages, and says what each check is for.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { Browser } = require("./browser.js");

const folder = process.argv[2];
const page = new Browser();
const open = (name, state) => page.open(`${folder}/${name}.html`, state);
const TABS = ["Commands", "Findings", "Changes", "Network", "Accesses", "Processes", "Files", "Rules"];

const has = (text, part) => assert(text.includes(part), `"${part}" is not in: ${text}`);
const lacks = (text, part) => assert(!text.includes(part), `"${part}" is in: ${text}`);
const tab = (name) => page.click("[role=tab]", name);
const focused = () => page.ask(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
const counts = async () => Object.fromEntries((await page.texts("[role=tab]")).map((text) =>
  [text.split(" ")[0], Number(text.split(" ")[1].replaceAll(",", ""))]));

// What reaches past the window's edge, or is cut off by an element around it.
const cutOff = () => page.ask(() => [...document.querySelectorAll("body *")].filter((element) =>
  element.checkVisibility() && element.id !== "search" && (
    element.getBoundingClientRect().right > innerWidth + 1 ||
    (getComputedStyle(element).overflowX !== "visible" && element.scrollWidth > element.clientWidth + 1)))
  .map((element) => element.outerHTML.slice(0, 100)));

const checks = {
  async agreement() {
    for (const name of ["story", "clean", "cut", "untraced", "merged", "baseline", "diverted", "lost", "blind", "first"]) {
      const text = fs.readFileSync(`${folder}/${name}.txt`, "utf8");

      await open(name, "tab=Findings");
      assert.equal(await page.text("h1"), text.split("\n")[0], name);
      assert.deepEqual(await page.texts("#view code.option"),
        [...text.matchAll(/^ +permit {2}(.*)/gm)].map(([, option]) => option), name);
      for (const [, figure] of text.matchAll(/^(?:Changed|Reached|Routine|Baseline) +(.*?)( in the| elsewhere|:|$)/gm))
        has(await page.text("#cards"), figure);
    }
  },

  async baseline() {
    await open("story");
    has(await page.text("h1 .alert"), "1 alert");
    await open("baseline", "tab=Findings");
    assert.equal(await page.text("h1 .allowed"), "No new alerts or notices");
    assert.equal(await page.text("#view"), "No findings.");
    await page.click(".card a", "known finding");
    has(await page.text(".finding"), "~/.ssh/id_ed25519");
  },

  async unknown() {
    for (const name of ["untraced", "cut"]) {
      await open(name);
      assert.equal(await page.text("h1"), "Not known; the audit is incomplete");
      assert.deepEqual(await page.texts(".figure"), ["not known", "not known", "not known", "incomplete"]);
      lacks(await page.text("#cards"), "no blind spots");
    }
    await open("clean");
    assert.deepEqual(await page.texts(".figure"), ["none", "nothing", "nothing", "complete"]);
    has(await page.text("#cards"), "no blind spots");
    await open("first");
    has(await page.text("#cards"), "commands are approximate");
  },

  async story() {
    await open("story");
    assert.deepEqual((await page.texts(".entry code")).slice(0, 3),
      ["cat ~/.ssh/id_ed25519", "sed -i s/a/b/ notes.txt", "cat ~/.ssh/id_ed25519 .env"]);
    await page.click(".entry", "sed -i");
    assert.equal(await page.text(".deeds section"), "Changesmodifiednotes.txt");
    lacks(await page.text(".deeds"), "id_ed25519");
    await page.click(".entry", "/dev/tcp/127.0.0.1");
    assert.match(await page.text(".deeds section"), /^Hosts.*127\.0\.0\.1:9by bash$/);
    await page.click(".entry", ".env");
    assert.deepEqual(await page.texts(".deeds .level"), ["alert", "sensitive"]);
    await open("requests");
    has(await page.text(".deeds"), "GET a.test/<b>: 200");
    await page.search("a.test");
    assert.equal((await counts()).Network, 1);
    await tab("Network");
    has(await page.text("#view"), "GET a.test/<b>: 200");
  },

  async permit() {
    const copied = [];

    await open("story", "tab=Findings&search=/opt");
    has(await page.text(".permit"), "next run--rw /optCopyconfigrw /optCopy");
    await page.click("#search");
    for (let presses = 0; presses < 20 && copied.length < 2; presses++) {
      await page.press("Tab");
      if (!(await focused()).startsWith("Copy the")) continue;
      await page.press("Enter");
      copied.push(await page.ask(() => navigator.clipboard.readText()));
    }
    assert.deepEqual(copied, ["--rw /opt", "rw /opt"]);
  },

  async attribution() {
    await open("story", "tab=Findings");

    const [alert] = await page.texts(".finding");

    for (const part of ["#1cat ~/.ssh/id_ed25519", "#3cat ~/.ssh/id_ed25519 .env", await page.text(".run .line > code")])
      has(alert, part);
    await page.click(".finding dd a", "#3");
    has(await page.text(".entry[aria-current=true]"), ".env");

    await tab("Processes");
    await page.click("summary", "bash");
    assert.equal((await page.texts(".tree a")).length, 1);
    has(await page.text(".tree summary"), "1 alert");
    await page.click("summary", "bash");
    await page.click(".tree a", "sh -c 'cat ~/.ssh/id_ed25519 .env'");
    has((await page.texts("tbody tr"))[0], "~/.ssh/id_ed25519");
    has(await page.text("tbody"), "/.env");
    lacks(await page.text("tbody"), "notes.txt");
  },

  async links() {
    await open("story");

    const [, more] = (await page.texts(".card"))[1].match(/and (\d+) more/);

    await page.click(".card:nth-child(2) li a", "more");
    assert.equal((await page.texts("tbody tr")).length, 4 + Number(more));
    has(await page.text("tbody"), "made/32");
    await page.click(".narrowing");
    await tab("Accesses");
    await page.click(".bars .alert");
    has((await page.texts("tbody tr"))[0], "an SSH key");
    assert((await counts()).Accesses > 0 && await page.text(".narrowing"));
    await open("story", "tab=Findings&search=crowd");
    await page.click(".finding .more", "and 3 more");
    assert.equal((await page.texts(".finding code.strong")).length, 8);
  },

  async search() {
    await open("merged", "tab=Findings");

    const [story, diverted] = await page.texts(".run .line > code");

    for (const words of ["/home/tester/.ssh/id_ed25519", "ssh KEY"]) {
      await page.search(words);
      assert.deepEqual(await page.texts(".finding code.strong"), ["~/.ssh/id_ed25519"]);
    }
    await page.search("s/a/b/ sed");

    const { Commands, Findings, Changes, Network, Accesses } = await counts();

    assert.deepEqual([Commands, Findings, Changes > 0, Network, Accesses > 0], [1, 0, true, 0, true]);
    await page.search(diverted);
    assert.deepEqual(distinct(await page.texts(".finding dd > span > code")), [diverted]);
    await page.search(story);
    has(await page.text("#view"), "id_ed25519");
    await page.search("no such thing");
    assert.deepEqual(distinct(Object.values(await counts())), [0]);
  },

  async large() {
    await open("large", "tab=Accesses");
    assert.equal((await counts()).Accesses, 60000);
    await page.click(".pager a", "Last");
    has((await page.texts("tbody tr")).at(-1), "/file60000.c");
    await page.click("th a", "Target");
    await page.click("th a", "Target");

    const targets = await page.texts("td.wide > code");

    assert.deepEqual(targets, [...targets].sort().reverse());
    has(targets[0], "~/p/src/package96/module9/");
    assert(await page.ask(() => document.querySelectorAll("*").length) < 20000);
    await page.search("file59999.c");
    assert.equal((await page.texts("tbody tr")).length, 1);
  },

  async address() {
    const seen = async () => [await page.text("[aria-selected=true]"), await page.texts("[aria-pressed=false], [aria-sort]"),
      await page.ask(() => ["search", "op"].map((id) => document.getElementById(id).value)), await page.text("#view")];
    const steps = [() => page.click(".entry", "sed -i"), () => tab("Accesses"), () => page.click(".chip", "allowed"),
      () => page.search("crowd"), () => page.click("th a", "Target"), () => page.click("th a", "Target"),
      async () => {
        await page.ask(() => document.querySelector("#op").focus());
        await page.press("ArrowDown");
      }];

    await open("story");

    const views = [await seen()];

    for (const step of steps) {
      await step();
      views.push(await seen());
      assert.notDeepEqual(views.at(-1), views.at(-2));
    }
    await page.load("Page.reload");
    assert.deepEqual(await seen(), views.at(-1));
    for (const view of views.slice(0, -1).reverse()) {
      await page.travel(-1);
      assert.deepEqual(await seen(), view);
    }
    await page.travel(3);
    assert.deepEqual(await seen(), views[3]);
    await open("story", "tab=x&page=-9&within=99&process=x&only=1.5&time=y&sort=z&command=__proto__");
    assert.equal((await page.texts("[role=tab]")).length, TABS.length);
  },

  async rules() {
    const { accesses } = JSON.parse(fs.readFileSync(`${folder}/story.json`, "utf8"));
    const uses = accesses.reduce((total, { rule, verdict, count }) =>
      total + (rule.text === "cwd write" && verdict === "allowed" ? count : 0), 0);

    await open("story");
    await page.click(".chip", "allowed");
    await tab("Rules");
    assert(uses > 32);
    assert((await page.texts("tbody tr")).includes(`cwd writeprofile external${uses}0`));
  },

  async phone() {
    await page.emulate({ width: 390 });
    await open("story");
    for (const name of TABS) {
      await tab(name);
      assert.deepEqual(await cutOff(), [], name);
    }
    await tab("Commands");
    await page.click(".entry", "sed -i");
    has(await page.text("[aria-current=true] + .deeds"), "notes.txt");
  },

  async print() {
    const colours = () => page.ask(() => ["color", "backgroundColor"].map((part) => getComputedStyle(document.body)[part]));

    await open("story");

    const light = await colours();

    await page.click("#theme");
    assert.notDeepEqual(await colours(), light);
    await page.ask(() => addEventListener("beforeprint", () => (window.printed = paper.textContent)));
    await page.send("Page.printToPDF");
    for (const part of ["--ro ~/.ssh/id_ed25519", "sed -i", "made/32", "192.0.2.1:80", "crowd/8"])
      has(await page.ask(() => window.printed), part);
    await page.emulate({ width: 700, scheme: "dark", media: "print" });
    await page.ask(() => dispatchEvent(new Event("beforeprint")));
    assert.deepEqual(await colours(), [light[0], "rgb(255, 255, 255)"]);
    assert.deepEqual(await page.texts("#paper h2"), ["Findings", "Commands", "Changes", "Network"]);
    assert.deepEqual(await cutOff(), []);
  },

  async keyboard() {
    await open("story");
    await tab("Commands");
    for (const name of [...TABS.slice(1), TABS[0]]) {
      await page.press("ArrowRight");
      has(await focused(), name);
      assert.equal(await focused(), await page.text("[aria-selected=true]"));
    }
    await page.click(".entry", "#1");
    await page.press("ArrowDown");
    has(await focused(), "sed -i");
    has(await page.text(".deeds"), "sed -i");
    await page.click(".chip", "alert");
    await page.press("Tab");
    has(await focused(), "notice");
    await page.press("Enter");
    has(await focused(), "notice");
    assert.equal((await page.texts("[aria-pressed=false]")).length, 2);
  },

  async names() {
    await open("story");
    for (const name of TABS) {
      await tab(name);
      assert.equal(await page.ask(() => document.querySelectorAll("[src], main script, a:not([href^='#'])").length), 0);
    }
    await tab("Findings");
    has(await page.text("#view"), "~/<img src=x onerror=alert(1)><script>");

    const lefts = await page.ask(() => {
      const text = [...document.querySelectorAll("#view code")].find((code) => code.textContent.endsWith(" 1.txt")).firstChild;
      const range = new Range();

      return [...text.data].map((_, index) => {
        range.setStart(text, index);
        range.setEnd(text, index + 1);
        return range.getBoundingClientRect().left;
      });
    });

    assert.deepEqual(lefts, [...lefts].sort((a, b) => a - b));
  },
};

const distinct = (items) => [...new Set(items)];

(async () => {
  await page.start(`${folder}/browser`);
  for (const [name, check] of Object.entries(checks)) {
    let result = "ok";

    try {
      await page.emulate();
      await check();
      assert.deepEqual([...page.errors.splice(0), ...page.requests.splice(0)], []);
    } catch (error) {
      result = error.stack;
    }
    fs.writeFileSync(`${folder}/${name}.result`, result);
  }
  await page.stop();
})();
