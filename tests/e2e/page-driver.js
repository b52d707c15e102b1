// Uses a report page as its reader would, then replaces the body with what it saw, in base64.
// The query of the page's address is what to search for.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const press = (label) => all("button").find((button) => button.textContent.startsWith(label)).click();
  const background = () => getComputedStyle(document.body).backgroundColor;
  const seen = { errors: [], views: {}, mostElements: 0, foreign: 0, slowestMs: 0 };

  addEventListener("error", (event) => seen.errors.push(event.message));
  seen.loadMs = Math.round(performance.now());
  seen.answer = document.querySelector("h1").textContent;
  seen.cards = all(".card").map((card) => card.textContent);
  for (const tab of all("[role=tab]")) {
    const start = performance.now();

    tab.click();
    document.body.getBoundingClientRect();
    seen.slowestMs = Math.max(seen.slowestMs, Math.round(performance.now() - start));
    seen.views[tab.textContent] = document.querySelector("#view").textContent.slice(0, 50000);
    seen.mostElements = Math.max(seen.mostElements, all("*").length);
    seen.foreign += all("[src], [href], main script, header script").length;
  }

  const search = document.querySelector("#search");

  press("Timeline");
  search.value = location.search.slice(1);
  search.dispatchEvent(new Event("input"));
  seen.rowsFound = all("tbody tr").length;
  press("alert");
  seen.rowsWithoutAlerts = all("tbody tr").length;

  const before = background();

  press("Light / dark");
  seen.themes = new Set([before, background()]).size;
  document.body.textContent = btoa(unescape(encodeURIComponent(JSON.stringify(seen))));
}
