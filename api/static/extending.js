// Adds a class from a form, or an ontology from a file, with a preview of the figures that would move.

import { collected } from "./collection.js";
import { acting, button, counted, field, fill, h, loading, section, select, table, toast } from "./dom.js";
import { classOptions, className, shortName, tile } from "./names.js";
import { about, call, forgetClasses, get } from "./server.js";

// Figures pictured in a preview.
const PREVIEWED = 48;

const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

// A JSON string is a Turtle string too. A phrase may end in its language, as in Linse@de.
function phrase(text) {
  const [, words, language = "en"] = text.match(/^(.*?)(?:\s*@([a-z]{2}))?$/s);
  return `${JSON.stringify(words)}@${language}`;
}

async function preview({ moves, figures_with_concepts: linked }) {
  const shown = moves.slice(0, PREVIEWED);
  const body = `SELECT * { VALUES ?figure { ${shown.map((move) => `<${move.figure}>`).join(" ")} } LATERAL { ?figure pir:image ?image } }`;
  const rows = (await call("POST", "sparql", { body, type: "application/sparql-query" })).results.bindings;
  const images = new Map(rows.map((row) => [row.figure.value, row.image.value]));
  return [
    h(
      "h3",
      null,
      `${counted(moves.length, "figure")} would move`,
      moves.length > PREVIEWED && `; here are ${PREVIEWED}`,
    ),
    linked !== null && h("p", null, `${counted(linked, "figure")} would have concepts.`),
    !moves.length && linked === null && h("p.quiet", null, "Try other phrases, or give example figures."),
    h(
      ".tiles",
      null,
      shown.map((move) =>
        tile({ iri: move.figure, image: images.get(move.figure), caption: move.reason }, [
          shortName(move.figure),
          h("span.quiet", null, ` ${className(move.old)} → ${className(move.new)}`),
        ]),
      ),
    ),
  ];
}

function finished(message) {
  forgetClasses();
  toast(message);
  dispatchEvent(new Event("refresh"));
}

// The two buttons of a form. `content` gives the extension's name and body.
function actions(content, output) {
  const attempt = (dry) =>
    acting(output, async (event) => {
      if (!event.target.form.reportValidity()) return;
      fill(output, loading("Classifying"));
      const [name, body] = content();
      const result = await call("PUT", "api/extension", {
        parameters: { name, dry_run: dry },
        body,
        type: "application/octet-stream",
      });
      if (dry) fill(output, await preview(result));
      else finished(`${name} is added, and ${counted(result.moves.length, "figure")} moved.`);
    });
  return h(
    ".tools",
    null,
    h("button", { onclick: attempt(true) }, "Preview"),
    button("Add", attempt(false), { class: "primary" }),
  );
}

export async function extending(tree, parameters, signal) {
  const output = h("div");
  const name = h("input", {
    required: true,
    pattern: ".*[\\p{L}\\d].*",
    placeholder: "e.g. aberration diagram",
    value: parameters.get("phrase"),
  });
  const parent = select(classOptions(tree), parameters.get("parent"));
  const cues = h(
    "textarea",
    { rows: 3, placeholder: "aberration curve\nAbbildungsfehler@de" },
    parameters.get("phrase"),
  );
  const examples = h("textarea", { rows: 3, placeholder: "EP1000000A1:3" });
  const file = h("input", { type: "file", required: true });

  function turtle() {
    const local = name.value
      .replace(/@[a-z]{2}$/, "")
      .match(/[\p{L}\d]+/gu)
      .map((word) => word[0].toUpperCase() + word.slice(1))
      .join("");
    const said = [
      `rdfs:subClassOf <${parent.value}>`,
      `rdfs:label ${phrase(name.value.trim())}`,
      ...lines(cues.value).map((cue) => `pir:cue ${phrase(cue)}`),
      ...lines(examples.value).map((one) => `pir:example ${JSON.stringify(one)}`),
    ];
    return [local, `<${about.base}class/${local}> a owl:Class ;\n  ${said.join(" ;\n  ")} .\n`];
  }

  const remove = (entry) =>
    button(
      "Remove",
      acting(output, async () => {
        const { moves } = await call("DELETE", "api/extension", { parameters: { name: entry.name } });
        finished(`${entry.name} is removed, and ${counted(moves.length, "figure")} moved.`);
      }),
      { class: "small", "aria-label": `Remove ${entry.name}` },
    );
  const suggestions = h("div", null, loading("Reading the captions"));
  const adopt = (entry) =>
    button(
      entry.phrase,
      () => {
        name.value ||= entry.phrase;
        cues.value = [...lines(cues.value), entry.phrase].join("\n");
      },
      { class: "small", title: entry.caption },
    );
  get("suggestions", { limit: 20 }, signal).then(
    (found) =>
      fill(
        suggestions,
        found.length
          ? h(
              ".parts",
              null,
              found.map((entry) => h("span", null, adopt(entry), h("span.quiet", null, ` ${entry.figures} `))),
            )
          : "None is frequent.",
      ),
    (error) => fill(suggestions, error.message),
  );
  const known = await get("extensions", null, signal);
  return h(
    ".sidebar",
    null,
    h(
      "div",
      null,
      section(
        "A new class",
        h(
          "form",
          null,
          field("Name", name),
          field("Under", parent),
          field("Caption phrases, one a line", cues),
          field("Example figures, one a line", examples),
          collected().length > 0 &&
            button(
              "Use the collected figures",
              () => {
                examples.value = collected()
                  .filter((hit) => hit.image && hit.figure !== hit.document)
                  .map((hit) => hit.figure)
                  .join("\n");
              },
              { class: "small" },
            ),
          actions(turtle, output),
        ),
      ),
      section(
        "From a file",
        h(
          "form",
          null,
          field("Turtle, Protégé or SKOS", file),
          actions(() => [file.files[0].name.replace(/\.\w+$/, ""), file.files[0]], output),
        ),
      ),
    ),
    h(
      "div",
      null,
      output,
      section("Caption phrases that no class covers", suggestions),
      known.length > 0 &&
        section(
          "Extensions",
          table(
            ["Name", "Classes", "Concepts", ""],
            known.map((entry) => [entry.name, entry.classes, entry.concepts, remove(entry)]),
          ),
        ),
    ),
  );
}
