// Prior art for an application: the candidates with their evidence, or a map of them.

import { atlas } from "../atlas.js";
import { collectButton } from "../collection.js";
import { acting, anyOf, button, counted, field, fill, h, loading, problem, sentence, state, wrapped } from "../dom.js";
import { figureName, link, shortName, thumbnail, withChanges } from "../names.js";
import { call } from "../server.js";

const PAGE = 50;

function chooser(signal) {
  const trouble = h("div");
  const go = (topic) => {
    location.hash = link("prior-art", { topic });
  };
  async function send(body, name) {
    fill(trouble, loading("Reading it"));
    await call("POST", "api/topics", {
      body,
      parameters: name && { name },
      type: "application/octet-stream",
      signal,
    }).then(
      ({ iri }) => go(iri),
      (error) => fill(trouble, problem(error)),
    );
  }
  const number = h("input", { required: true, placeholder: "e.g. EP 1 000 000 A1" });
  const text = h("textarea", {
    required: true,
    rows: 8,
    placeholder: "A title on the first line, then the abstract or the claims",
  });
  const file = h("input", { type: "file", onchange: () => send(file.files[0], file.files[0].name) });
  addEventListener(
    "drop",
    ({
      dataTransfer: {
        files: [dropped],
      },
    }) => dropped && send(dropped, dropped.name),
    { signal },
  );
  return h(
    ".page.narrow",
    null,
    h("h1", null, "Find prior art for an application"),
    h(
      "p.quiet",
      null,
      "A file or a text is confidential: it is not added to the store, and its terms are forgotten after a while.",
    ),
    h(
      "form.row",
      { onsubmit: acting(trouble, () => go(number.value)) },
      field("A document in the store", number),
      h("button", null, "Search"),
    ),
    field("Or choose its file", file),
    h(
      "form",
      { onsubmit: acting(trouble, () => send(text.value)) },
      field("Or paste its text", text),
      h("button.primary", null, "Search with this text"),
    ),
    trouble,
  );
}

function pair({ ours, theirs }) {
  const compared = { name: theirs.iri, ...(ours.iri && { with: ours.iri }) };
  return h(
    "a.pair",
    { href: link("figure", compared), title: "The topic's figure, and the one that matches it" },
    h("span.picture", null, ours.image ? thumbnail(ours.image) : "yours"),
    h("span.picture", null, thumbnail(theirs.image)),
    h("span", null, figureName(ours.label)),
    h("span", null, figureName(theirs.label)),
  );
}

function candidate([hit, ...relatives], search) {
  const href = link("document", { name: hit.document });
  const entry = {
    figure: hit.document,
    document: hit.document,
    number: hit.number,
    title: hit.title,
    issued: hit.issued,
    score: hit.score,
    image: hit.image,
    caption: hit.passage,
    status: hit.status,
  };
  return h(
    "article.candidate",
    { class: !hit.image && "candidate plain" },
    hit.image && h("a.picture", { href }, thumbnail(hit.image, shortName(hit.document))),
    h(
      "div",
      null,
      h("a", { href }, h("b", null, hit.number ?? "No number"), " ", hit.title),
      h(
        ".tools",
        null,
        h("span.status", { "data-status": hit.status }, hit.status),
        h(
          "span.quiet",
          null,
          [hit.issued, `score ${hit.score.toFixed(2)}`, hit.code && `shares ${hit.code}`].filter(Boolean).join(" · "),
        ),
        Object.assign(collectButton(entry, search, "★"), { className: "small" }),
      ),
      hit.passage &&
        h(
          "p",
          null,
          h("span.quiet", null, `${hit.field}: `),
          wrapped(hit.passage, anyOf(hit.words), (word) => h("mark", null, word)),
        ),
      hit.terms.length > 0 && h("p.quiet", null, `Shared terms: ${hit.terms.join(", ")}`),
    ),
    h(".pairs", null, hit.figures.slice(0, 2).map(pair)),
    relatives.length > 0 &&
      h(
        "details",
        null,
        h("summary", null, `${relatives.length} more of this family`),
        relatives.map((other) => candidate([other], search)),
      ),
  );
}

async function listing(terms, change, signal) {
  const limit = +(terms.get("limit") ?? PAGE);
  terms.set("limit", limit);
  const { hits, notices, statement } = await call("POST", "api/prior-art", { body: terms, signal });
  if (!hits.length)
    return state(
      "No candidates",
      "The store has no document from before the topic's date. Try a later date, or upload more patents.",
    );
  const families = [...Map.groupBy(hits, (hit) => hit.family ?? hit.document).values()];
  const said = [
    ["Prior art for", shortName(terms.get("topic"))],
    ["Before", terms.get("date")],
    ["Only", terms.has("published") && "what was published"],
  ];
  const search = {
    terms: said.filter(([, value]) => value),
    statement,
    time: new Date().toISOString(),
    found: hits.length,
  };
  return [
    notices.map((notice) => h("p.notice", null, sentence(notice))),
    h(
      ".tools",
      null,
      h("strong", null, counted(families.length, "candidate")),
      h("span.spacer"),
      h("a.button", { href: link("sparql", { query: statement }) }, "Show SPARQL"),
    ),
    families.map((family) => candidate(family, search)),
    hits.length >= limit && button("Show more", () => change({ limit: 2 * limit })),
  ];
}

export async function show(main, parameters, signal) {
  const topic = parameters.get("topic");
  if (!topic) return fill(main, chooser(signal));
  const isMap = parameters.get("view") === "map";
  const changed = (changes) => link("prior-art", withChanges(parameters, changes));
  const change = (changes) => {
    location.hash = changed(changes);
  };
  const anew = { limit: null, narrow: null, clusters: null };
  const date = h("input", {
    value: parameters.get("date"),
    placeholder: "the topic's own",
    size: 12,
    onchange: () => change({ ...anew, date: date.value.trim() }),
  });
  const published = h("input", {
    type: "checkbox",
    checked: parameters.has("published"),
    onchange: () => change({ ...anew, published: published.checked && "true" }),
  });
  const results = h("div", null, loading(isMap ? "Drawing the map" : "Searching"));
  const tab = (label, view) =>
    h(
      "a",
      { href: changed({ ...anew, fields: null, view }), "aria-current": isMap === Boolean(view) && "page" },
      label,
    );
  fill(
    main,
    h(
      ".page",
      { "data-page": "prior-art" },
      h(
        "header.heading",
        null,
        h("h1", null, `Prior art for ${shortName(topic)}`),
        h(
          ".tools",
          null,
          field("Date", date),
          h("label.check", null, published, "Published before it"),
          h("a.button", { href: "#prior-art" }, "Another topic"),
        ),
      ),
      h("nav.tabs", { "aria-label": "View" }, tab("List", null), tab("Map", "map")),
      results,
    ),
  );
  const terms = new URLSearchParams([...parameters].filter(([name]) => name !== "view"));
  try {
    fill(results, await (isMap ? atlas : listing)(terms, change, signal));
  } catch (error) {
    fill(results, problem(error, h("a", { href: "#prior-art" }, "Choose the topic again"), "."));
  }
}
