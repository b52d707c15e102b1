// One tab of a headless Chromium, driven over its DevTools pipe with real clicks and keys.
const { spawn } = require("node:child_process");

const KEY_CODES = { Tab: 9, Enter: 13, End: 35, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };

class Browser {
  #pending = new Map();
  #lastId = 0;
  #loaded = () => {};
  #session;
  errors = [];
  requests = [];

  async start(profile) {
    let buffered = "";

    this.process = spawn("chromium", ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
      "--disable-sync", "--disable-background-networking", "--disable-component-update",
      "--disable-extensions", "--hide-scrollbars", "--remote-debugging-pipe", `--user-data-dir=${profile}`],
    { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    this.process.stdio[4].setEncoding("utf8").on("data", (chunk) => {
      const messages = (buffered + chunk).split("\0");

      buffered = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });

    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });

    await this.send("Browser.grantPermissions", { permissions: ["clipboardReadWrite", "clipboardSanitizedWrite"] });
    this.#session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Network", "Log"]) await this.send(`${domain}.enable`);
    await this.send("Emulation.setFocusEmulationEnabled", { enabled: true });
  }

  #receive({ id, result, error, method, params }) {
    if (id) this.#pending.get(id)[error ? "reject" : "resolve"](error ? new Error(error.message) : result);
    if (method === "Page.loadEventFired") this.#loaded();
    if (method === "Runtime.exceptionThrown") this.errors.push(params.exceptionDetails.exception.description);
    if (method === "Log.entryAdded" && params.entry.level === "error") this.errors.push(params.entry.text);
    if (method === "Network.requestWillBeSent" && params.type !== "Document") this.requests.push(params.request.url);
  }

  send(method, params = {}) {
    const id = ++this.#lastId;

    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`);
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  async stop() {
    this.#session = undefined;
    this.send("Browser.close");
    await new Promise((resolve) => this.process.on("exit", resolve));
  }

  // Calls a function in the page, once the events that are queued there have been handled.
  async ask(call, ...values) {
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
      expression: `new Promise((done) => setTimeout(done)).then(() => (${call})(...${JSON.stringify(values)}))`,
      returnByValue: true,
      awaitPromise: true,
    });

    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  async load(method, params) {
    const loaded = new Promise((resolve) => (this.#loaded = resolve));

    await this.send(method, params);
    await loaded;
  }

  // The query makes each visit a fresh load.
  open(file, state = "") {
    return this.load("Page.navigate", { url: `file://${file}?${this.#lastId}#${state}` });
  }

  async emulate({ width = 1280, height = 900, scheme = "light", media = "" } = {}) {
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
    await this.send("Emulation.setEmulatedMedia", { media, features: [{ name: "prefers-color-scheme", value: scheme }] });
  }

  // The text of each element that is on show.
  texts(selector) {
    return this.ask((selector) => [...document.querySelectorAll(selector)]
      .filter((element) => element.checkVisibility()).map((element) => element.textContent), selector);
  }

  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  async click(selector, text = "") {
    const point = await this.ask((selector, text) => {
      const element = [...document.querySelectorAll(selector)].find((each) => each.textContent.includes(text));

      if (!element) throw new Error(`no ${selector} has "${text}"`);
      element.scrollIntoView({ block: "center" });

      const [{ x, y, height }] = element.getClientRects();

      return { x: x + 4, y: y + height / 2 };
    }, selector, text);

    for (const type of ["mousePressed", "mouseReleased"])
      await this.send("Input.dispatchMouseEvent", { type, ...point, button: "left", clickCount: 1 });
    await this.settle();
  }

  async press(key) {
    for (const type of ["keyDown", "keyUp"])
      await this.send("Input.dispatchKeyEvent", { type, key, windowsVirtualKeyCode: KEY_CODES[key],
        text: key === "Enter" && type === "keyDown" ? "\r" : undefined });
    await this.settle();
  }

  async search(text) {
    await this.ask(() => document.querySelector("#search").select());
    await this.send("Input.insertText", { text });
    await this.settle();
  }

  // Waits until the page has drawn what its address says.
  async settle() {
    while (!await this.ask(() => JSON.stringify(drawn) === JSON.stringify(readState())));
  }

  async travel(steps) {
    await this.ask((steps) => new Promise((done) => {
      addEventListener("hashchange", () => done(), { once: true });
      history.go(steps);
    }), steps);
  }
}

module.exports = { Browser };
