// Shows the page that the address names. All of a page's state is in the fragment, which no server or log sees.

import { collected } from "./collection.js";
import { button, fill, h, loading, problem, toast } from "./dom.js";
import { about, get, openSession } from "./server.js";

const TABS = {
  search: "Search",
  "prior-art": "Prior art",
  sparql: "SPARQL",
  upload: "Upload",
  curate: "Curate",
  collection: "Collection",
};
const PAGES = [...Object.keys(TABS), "figure", "document", "resource"];
const main = document.querySelector("main");
const scrolls = new Map();
let leaving = new AbortController();
let shown = {};
let lastSearch = "#search";

function drawTabs() {
  const tabs = Object.entries(TABS).map(([name, label]) =>
    h(
      "a",
      { href: name === "search" ? lastSearch : `#${name}`, "aria-current": name === shown.name && "page" },
      label,
      name === "collection" && collected().length > 0 && h("span.badge", null, collected().length),
    ),
  );
  fill(document.querySelector("nav"), tabs);
}

async function connect() {
  Object.assign(about, await get(""));
  fill(document.getElementById("access"), !about.can_write && "Read only");
}

async function show() {
  const [, asked, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const parameters = new URLSearchParams(query);
  if (asked === "welcome") {
    await openSession(parameters.get("code") ?? "").catch((error) => toast(error.message));
    delete about.base;
    return location.replace("#search");
  }
  const name = PAGES.includes(asked) ? asked : "search";
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  scrolls.set(shown.hash, scrollY);
  const stays = shown.name === name && main.firstChild?.dataset?.page === name;
  shown = { name, hash: location.hash };
  if (name === "search") lastSearch = location.hash || "#search";
  drawTabs();
  document.title = `${TABS[name] ?? "Workbench"} · kg-pir`;
  document.querySelector("dialog")?.close();
  if (!stays) fill(main, loading("Loading"));
  try {
    const [page] = await Promise.all([import(`./pages/${name}.js`), about.base || connect()]);
    if (signal.aborted) return;
    await page.show(main, parameters, signal);
    if (!signal.aborted) scrollTo(0, scrolls.get(shown.hash) ?? (stays ? scrollY : 0));
  } catch (error) {
    if (!signal.aborted)
      fill(
        main,
        h(
          ".state",
          null,
          problem(error),
          h("p", null, button("Try again", show), " or ", h("a", { href: "#search" }, "start a new search"), "."),
        ),
      );
  }
}

// A class's IRI leads here with the class's name as its fragment.
if (location.search === "?ontology")
  history.replaceState(null, "", `${location.pathname}#curate?class=${location.hash.slice(1)}`);
history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("refresh", show);
addEventListener("collected", drawTabs);
addEventListener("storage", drawTabs);
// A file that is dropped where no page takes it must not replace the workbench.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => event.dataTransfer.files.length && event.preventDefault());
show();
