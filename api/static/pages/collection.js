// The collected figures as a search report, to print or to save as CSV.

import { collected, discard, searchOf } from "../collection.js";
import { button, counted, download, facts, fill, h, state } from "../dom.js";
import { className, documentName, figureName, link, thumbnail } from "../names.js";

const COLUMNS = [
  "number",
  "label",
  "class",
  "score",
  "title",
  "issued",
  "status",
  "caption",
  "figure",
  "search",
  "searched",
];

// Text that a spreadsheet would run as a formula starts with an apostrophe.
function cell(value) {
  const text = String(value ?? "");
  return `"${(typeof value === "string" && /^\s*[=+\-@]|^[\t\r]/.test(text) ? "'" : "") + text.replaceAll('"', '""')}"`;
}

function csv(figures) {
  const rows = figures.map((hit) => {
    const search = searchOf(hit);
    const own = {
      ...hit,
      number: documentName(hit),
      class: className(hit.class),
      search: search?.terms.map((pair) => pair.join(": ")).join("; "),
      searched: search?.time,
    };
    return COLUMNS.map((name) => own[name]);
  });
  // The mark at the start makes Excel read UTF-8.
  return `\ufeff${[COLUMNS, ...rows].map((row) => row.map(cell).join(",")).join("\r\n")}\r\n`;
}

function forget(figures) {
  discard(figures.map((hit) => hit.figure));
  dispatchEvent(new Event("refresh"));
}

function entry(hit) {
  return h(
    "article.entry",
    null,
    h(
      "a.picture",
      { href: link("resource", { name: hit.figure }) },
      thumbnail(hit.image, figureName(hit.label), false),
    ),
    h(
      "div",
      null,
      h("b", null, `${documentName(hit)} ${hit.label ? figureName(hit.label) : ""}`),
      h("div", null, hit.title),
      h(
        ".quiet",
        null,
        [hit.issued, hit.status, className(hit.class), hit.score && `score ${hit.score.toFixed(2)}`]
          .filter(Boolean)
          .join(" · "),
      ),
      h("p", null, hit.caption),
      button("Remove", () => forget([hit]), { class: "small no-print" }),
    ),
  );
}

function part(figures, n) {
  const search = searchOf(figures[0]);
  return h(
    "section",
    null,
    h("h2", null, search ? `Search ${n + 1}` : "Collected from their own pages"),
    search && [
      facts([
        ["Date", new Date(search.time).toLocaleString()],
        ...search.terms,
        ["Results", `${figures.length} kept of ${search.found} listed`],
      ]),
      h("a.no-print", { href: link("sparql", { query: search.statement }) }, "Show SPARQL"),
      h("pre.print-only", null, search.statement),
    ],
    h(".entries", null, figures.map(entry)),
  );
}

export function show(main) {
  const figures = collected();
  if (!figures.length)
    return fill(
      main,
      state(
        "Nothing is collected yet",
        "Press ★ on the results of a ",
        h("a", { href: "#search" }, "search"),
        " to gather them for a report.",
      ),
    );
  fill(
    main,
    h(
      ".page",
      null,
      h(
        "header.heading",
        null,
        h(
          "h1",
          null,
          "Search report ",
          h(
            "span.quiet",
            null,
            `${counted(figures.length, "result")}, ${new Date().toLocaleDateString(undefined, { dateStyle: "long" })}`,
          ),
        ),
        button("Print", () => print(), { class: "primary no-print" }),
        button("Save as CSV", () => download("figures.csv", csv(figures), "text/csv"), { class: "no-print" }),
        button("Empty…", () => confirm("Empty the collection?") && forget(figures), { class: "no-print" }),
      ),
      [...Map.groupBy(figures, (hit) => hit.search).values()].map(part),
    ),
  );
}
