// The figures that the searcher has collected, each with the search that found it. They stay in this browser.

import { button, toast } from "./dom.js";

const KEY = "kg-pir-collection";

const stored = () => JSON.parse(localStorage.getItem(KEY) ?? '{"figures": [], "searches": {}}');

export const collected = () => stored().figures;

export const searchOf = (figure) => stored().searches[figure.search];

function keep(figures, searches) {
  const used = Object.fromEntries(
    Object.entries(searches).filter(([key]) => figures.some((figure) => figure.search === key)),
  );
  try {
    localStorage.setItem(KEY, JSON.stringify({ figures, searches: used }));
  } catch {
    toast("The browser has no room for more. Export the collection, and empty it.");
  }
  dispatchEvent(new Event("collected"));
}

// `search` is what a report says of it: its terms, its statement and its time.
export function collect(hits, search) {
  const { figures, searches } = stored();
  const known = new Set(figures.map((figure) => figure.figure));
  const added = hits.filter((hit) => !known.has(hit.figure)).map((hit) => ({ ...hit, search: search?.time }));
  keep([...figures, ...added], search ? { ...searches, [search.time]: search } : searches);
}

export function discard(iris) {
  const { figures, searches } = stored();
  keep(
    figures.filter((figure) => !iris.includes(figure.figure)),
    searches,
  );
}

export function collectButton(hit, search, label, isCollected = collected().some((one) => one.figure === hit.figure)) {
  const control = button(
    label,
    () => {
      const was = control.ariaPressed === "true";
      if (was) discard([hit.figure]);
      else collect([hit], search);
      control.ariaPressed = !was;
    },
    { "aria-pressed": String(isCollected), "aria-label": "Collect", title: "Collect (C)", "data-key": "c" },
  );
  return control;
}
