// The search page. Every change goes to the address, and the page is drawn from that.

import { collect } from "../collection.js";
import { button, counted, dialog, field, fill, h, loading, problem, select, sentence, state, toast } from "../dom.js";
import { addImage, cutOut, pictureOf, remember, split, withBox } from "../examples.js";
import { FILTERS, filters } from "../filters.js";
import { grid } from "../grid.js";
import { className, link, shortName, withChanges } from "../names.js";
import { about, call } from "../server.js";
import { sketchpad } from "../sketchpad.js";
import { outlined, viewer } from "../viewer.js";

const PAGE = 60;
const ROLES = { figure: "Like", like: "Good", unlike: "Bad" };
const METHODS = {
  fused: "best match",
  part: "detail",
  sketch: "sketch",
  strokes: "strokes",
  flowchart: "flowchart steps",
  embedding: "look only",
  ahdh: "AHDH",
  eoac: "EOAC",
  pen: "line texture",
};
// These parameters change only how the hits are shown.
const DISPLAY = ["group", "unfolded", "size"];
// A drawing on the pad is described for these alone.
const SKETCH_METHODS = ["sketch", "strokes"];

let page;
// The query image of what is on the pad, and how often that has changed.
const sketch = { iri: null, changes: 0 };
let current = new URLSearchParams();

const hasExample = (parameters) => parameters.has("figure") || parameters.has("like");

// With `inPlace`, the search takes the place of the last one in the history.
function change(changes, inPlace = false) {
  const next = withChanges(current, { text: page.words.value.trim(), limit: null, ...changes });
  if (!hasExample(next)) ["method", "own_document"].forEach((name) => next.delete(name));
  next.sort();
  if (link("search", next) === location.hash) dispatchEvent(new Event("refresh"));
  else if (inPlace) location.replace(link("search", next));
  else location.hash = link("search", next);
}

async function searchWith(files) {
  const added = [];
  for (const file of files) {
    fill(page.notes, loading(`Reading ${file.name || "the image"}`));
    try {
      added.push(await addImage(file));
    } catch (error) {
      toast(`${file.name}: ${error.message}. To add patents to the store, use Upload.`);
    }
  }
  fill(page.notes);
  if (added.length) change({ figure: [...current.getAll("figure"), ...added] });
}

async function searchWithSketch(png) {
  const turn = ++sketch.changes;
  const iri = png && (await addImage(png, { as: "sketch" }).catch((error) => toast(sentence(error.message))));
  if (turn !== sketch.changes || !page.root.isConnected) return;
  const [earlier, method] = [sketch.iri, current.get("method")];
  sessionStorage.removeItem(earlier);
  sketch.iri = iri;
  change({ figure: iri, molecule: null, method: SKETCH_METHODS.includes(method) ? method : "sketch" }, !!earlier);
}

function replaced(role, example, ...others) {
  change({ [role]: current.getAll(role).flatMap((one) => (one === example ? others : [one])) });
}

async function chooseDetail(role, example) {
  const { name, box } = split(example);
  const view = viewer(await pictureOf(example), {
    alt: shortName(name),
    onbox: (drawn) => replaced(role, example, withBox(name, drawn)),
    tools: [
      box && button("Use the whole picture", () => replaced(role, example, name)),
      h("span.quiet", null, "Drag a box to search for that detail."),
    ],
  });
  if (box) view.layer.append(outlined(box));
  dialog(shortName(name), view);
}

function chip(role, example) {
  const { box } = split(example);
  const picture = button("", () => chooseDetail(role, example), {
    class: "picture",
    "aria-label": "Choose a detail",
    title: "Choose a detail",
    disabled: true,
  });
  pictureOf(example, !box).then(async (source) => {
    if (source)
      fill(picture, h("img", { alt: "", src: box ? (await cutOut(source, box)).toDataURL() : source })).disabled =
        false;
  });
  return h(
    ".chip",
    { "data-role": role },
    picture,
    h("span", null, h("b", null, box ? "Detail of" : ROLES[role]), shortName(example)),
    button("×", () => replaced(role, example), { "aria-label": `Remove ${shortName(example)}` }),
  );
}

function build() {
  const words = h("input", {
    type: "search",
    "aria-label": "Words in the caption",
    placeholder: 'Words in the caption or the mark, such as: zoom lens, "gear train", rotat*',
  });
  const picker = h("input", {
    type: "file",
    accept: "image/*,.tif,.tiff,.svg",
    multiple: true,
    hidden: true,
    "aria-label": "Query images",
    onchange: () =>
      searchWith([...picker.files]).finally(() => {
        picker.value = "";
      }),
  });
  const parts = {
    words,
    chips: h(".chips"),
    notes: h("div"),
    bar: h(".tools"),
    results: h(".results"),
    filters: filters(change),
    pad: sketchpad(searchWithSketch),
  };
  parts.root = h(
    ".search",
    { "data-page": "search" },
    h(
      "form.query",
      {
        role: "search",
        onsubmit: (event) => {
          event.preventDefault();
          change(parts.filters.values());
        },
      },
      words,
      h("button.primary", null, "Search"),
      button("Add an image…", () => picker.click(), { title: "Or drop or paste one anywhere on this page" }),
      picker,
      button(
        "Draw",
        (event) => {
          parts.pad.hidden = !parts.pad.hidden;
          event.target.ariaPressed = !parts.pad.hidden;
        },
        { "aria-pressed": "false", title: "Search by a sketch" },
      ),
      h("a.button", { href: "#search" }, "Clear"),
    ),
    parts.chips,
    h("aside", null, parts.pad, parts.filters),
    h(".found", null, parts.notes, parts.bar, parts.results),
  );
  return parts;
}

function listen(signal) {
  const take = (event, files) => {
    if (files.length) {
      event.preventDefault();
      searchWith([...files]);
    }
  };
  addEventListener("drop", (event) => take(event, event.dataTransfer.files), { signal });
  addEventListener("paste", (event) => take(event, event.clipboardData.files), { signal });
  addEventListener(
    "keydown",
    (event) => {
      const isTyping = event.target.closest("input, textarea, select");
      if (event.key === "/" && !isTyping) page.words.select();
      else if (event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping && !page.pad.hidden) page.pad.undo();
      else if (event.key === "ArrowDown" && event.target === page.words)
        page.results.querySelector(".picture")?.focus();
      else return;
      event.preventDefault();
    },
    { signal },
  );
}

// For a report.
function inWords(terms) {
  const labels = {
    ...ROLES,
    text: "Words",
    before: "Published before",
    method: "Method",
    own_document: "With the example's own document",
  };
  const shown = (name, value) =>
    name in ROLES
      ? (split(value).box ? "a detail of " : "") + shortName(value)
      : name === "category"
        ? className(value)
        : value;
  return [...terms]
    .filter(([name]) => name !== "limit")
    .map(([name, value]) => [labels[name] ?? FILTERS[name]?.[0] ?? name, shown(name, value)]);
}

function toolbar(found, search) {
  const keep = { limit: current.get("limit") };
  const checkbox = (label, name, on) =>
    h(
      "label.check",
      null,
      h("input", {
        type: "checkbox",
        checked: on,
        name,
        onchange: () => change({ ...keep, [name]: !current.has(name) && "true" }),
      }),
      label,
    );
  const choice = (label, name, options) =>
    field(
      label,
      select(options, current.get(name) ?? "", {
        name,
        onchange: (event) => change({ ...keep, [name]: event.target.value }),
      }),
    );
  return [
    h("strong", { role: "status" }, counted(found.hits.length, "figure")),
    hasExample(current) &&
      choice(
        "By",
        "method",
        (sketch.iri ? SKETCH_METHODS : about.methods).map((name) => [name === "fused" ? "" : name, METHODS[name] ?? name]),
      ),
    choice("Group", "group", [
      ["", "no"],
      ["document", "by patent"],
      ["family", "by family"],
    ]),
    choice("Size", "size", [
      ["small", "small"],
      ["", "medium"],
      ["large", "large"],
    ]),
    checkbox("Fold look-alikes", "unfolded", !current.has("unfolded")),
    current.has("figure") && checkbox("Own document", "own_document", current.has("own_document")),
    h("span.spacer"),
    found.hits.length > 0 &&
      button("Collect all", () => {
        collect(found.hits, search);
        draw(found, search);
      }),
    h("a.button", { href: link("sparql", { query: found.statement }) }, "Show SPARQL"),
  ];
}

function nothing() {
  if (inWords(current).some(([name]) => !DISPLAY.includes(name)))
    return state(
      "No figure matches",
      "Take a filter or a word away, or ",
      h("a", { href: "#search" }, "start again"),
      ".",
    );
  return state(
    "The store has no figures yet",
    h("a", { href: "#upload" }, "Upload patents"),
    ", or run `kg-pir ingest` on a folder of them.",
  );
}

function draw(found, search) {
  const { activeElement } = document;
  const [focusedCard, focusedControl] = [
    activeElement.closest(".card")?.dataset.figure,
    page.bar.contains(activeElement) && activeElement.name,
  ];
  const limit = +(current.get("limit") ?? PAGE);
  const without = (role, hit) => current.getAll(role).filter((one) => one !== hit.figure);
  const marked = (hit, role) => current.getAll(role).includes(hit.figure);
  const examples = [...current.getAll("figure"), ...current.getAll("like")];
  found.hits.forEach(remember);
  page.results.dataset.size = current.get("size");
  fill(
    page.notes,
    found.notices.map((notice) => h("p.notice", null, sentence(notice))),
  );
  fill(page.bar, toolbar(found, search));
  fill(
    page.results,
    found.hits.length === 0
      ? nothing()
      : [
          grid(found.hits, {
            search,
            marked,
            group: current.get("group"),
            folds: !current.has("unfolded"),
            example: examples[0],
            display: [...current].filter(([name]) => DISPLAY.includes(name)),
            showsMatches: current.get("method") === "part" || examples.some((example) => split(example).box),
            mark: (hit, role) =>
              change({
                like: without("like", hit),
                unlike: without("unlike", hit),
                [role]: [...without(role, hit), !marked(hit, role) && hit.figure],
              }),
          }),
          h(
            "footer",
            null,
            found.hits.length + page.hidden >= limit && button("Show more", () => change({ limit: 2 * limit })),
            h("p.quiet", null, "Keys: / words · arrows move · Enter open · S similar · G good · B bad · C collect"),
          ),
        ],
  );
  if (focusedCard)
    (
      page.results.querySelector(`[data-figure="${CSS.escape(focusedCard)}"] .picture`) ??
      page.results.querySelector(".picture")
    )?.focus();
  if (focusedControl) page.bar.querySelector(`[name="${focusedControl}"]`)?.focus();
}

export async function show(main, parameters, signal) {
  page ??= build();
  const stayed = page.root.isConnected;
  if (!stayed) fill(main, page.root);
  current = parameters;
  page.words.value = parameters.get("text") ?? "";
  page.filters.show(parameters);
  if (sketch.iri && !parameters.getAll("figure").includes(sketch.iri)) {
    sketch.iri = null;
    page.pad.reset();
  }
  fill(
    page.chips,
    Object.keys(ROLES).map((role) =>
      parameters.getAll(role).map((example) => example !== sketch.iri && chip(role, example)),
    ),
  );
  listen(signal);

  // With no example there is nothing to move away from, and bad results are only hidden.
  const hidden = hasExample(parameters) ? [] : parameters.getAll("unlike");
  const terms = new URLSearchParams(
    [...parameters].filter(
      ([name, value]) => !DISPLAY.includes(name) && !(name === "unlike" && hidden.includes(value)),
    ),
  );
  terms.set("limit", parameters.get("limit") ?? PAGE);
  if (!page.results.firstChild) fill(page.results, loading("Searching"));
  page.results.ariaBusy = true;
  try {
    const found = await call("POST", "api/search", { body: terms, signal });
    const hits = found.hits.filter((hit) => !hidden.includes(hit.figure));
    page.hidden = found.hits.length - hits.length;
    hits.forEach((hit) => {
      if (hidden.includes(hit.same_as)) hit.same_as = null;
    });
    draw(
      { ...found, hits },
      { terms: inWords(terms), statement: found.statement, time: new Date().toISOString(), found: hits.length },
    );
    // The pictures come first.
    const pictures = [...page.results.querySelectorAll("img:not([loading])")].map((image) => image.decode());
    Promise.allSettled(pictures)
      .then(() => page.filters.count(call("POST", "api/facets", { body: terms, signal })))
      .catch(() => {});
  } catch (error) {
    if (signal.aborted) return;
    [page.notes, page.bar].forEach((part) => fill(part));
    fill(page.results, problem(error, "Change the search, or ", h("a", { href: "#search" }, "start again"), "."));
    page.filters.count(null).catch(() => {});
  }
  page.results.ariaBusy = false;
}
