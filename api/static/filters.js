// The filters beside a search's results, and the facets that count them.

import { button, field, fill, h, select } from "./dom.js";
import { classOptions, className } from "./names.js";
import { classes } from "./server.js";

export const FILTERS = {
  category: ["Class"],
  after: ["Published from", "1990"],
  before: ["and before", "2005"],
  ipc: ["IPC or CPC", "G02B"],
  applicant: ["Applicant or owner"],
  part: ["Numbered part", "spring"],
  document: ["Document", "EP 1 000 000"],
  concept: ["Concept"],
  step: ["Steps, in order", "authenticate; encrypt"],
  substructure: ["Holds the substructure", "c1ccncc1"],
  molecule: ["Like the molecule", "CC(=O)Nc1ccc(O)cc1"],
  nice: ["Nice classes", "9, 42"],
  vienna: ["Vienna codes", "26.1"],
  filed_after: ["Filed from", "1990"],
  filed_before: ["Filed before", "2005"],
};
// These are folded away until they are used.
const GROUPS = {
  Flowcharts: ["step"],
  Chemistry: ["substructure", "molecule"],
  "Trademarks and filing": ["nice", "vienna", "filed_after", "filed_before"],
};

// `change` takes the new values of some parameters.
export function filters(change) {
  const controls = Object.fromEntries(
    Object.entries(FILTERS).map(([name, [, example]]) => [
      name,
      name === "category"
        ? select([["", "any"]], "", { name })
        : h("input", { name, placeholder: example && `e.g. ${example}` }),
    ]),
  );
  const values = () => ({
    ...Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value.trim()])),
    step: controls.step.value.split(/;|→|->/).map((words) => words.trim()),
  });
  const fields = (names) => names.map((name) => field(FILTERS[name][0], controls[name]));
  const grouped = Object.values(GROUPS).flat();
  const apply = (event) => {
    event.preventDefault();
    change(values());
  };
  const counts = h(".facets");
  const form = h(
    "form",
    { onchange: apply, onsubmit: apply },
    fields(Object.keys(FILTERS).filter((name) => !grouped.includes(name))),
    Object.entries(GROUPS).map(([title, names]) => h("details", null, h("summary", null, title), fields(names))),
    h("button", { hidden: true }, "Apply"),
  );
  const element = h(
    "details.filters",
    { open: innerWidth > 900 },
    h("summary", null, "Filters"),
    h("div", null, form, counts),
  );
  let [category, tree] = ["", []];

  function drawClasses() {
    const known = tree.find((entry) => [entry.iri, entry.name].includes(category))?.iri;
    const options = [
      ["", "any"],
      ...classOptions(tree.slice(1).map((entry) => ({ ...entry, depth: entry.depth - 1 }))),
    ];
    fill(controls.category, [
      ...select([...options, ...(category && !known ? [[category, className(category)]] : [])], known ?? category)
        .children,
    ]);
    controls.category.value = known ?? category;
  }

  function list(title, entries, chosen) {
    return (
      entries.length > 0 &&
      h(
        "section",
        null,
        h("h3", null, title),
        entries.map(({ value, label = value, figures, depth = 0 }) =>
          button(
            [h("span", null, label), h("span.quiet", null, figures.toLocaleString("en"))],
            () => change(chosen(value)),
            { class: "facet", title: label, style: { paddingLeft: `${0.3 + depth * 0.8}rem` } },
          ),
        ),
      )
    );
  }

  // A class counts the figures of those below it too.
  function byClass(counted) {
    const totals = new Map();
    for (const { value, figures } of counted) {
      for (let at = value; at; at = tree.find((entry) => entry.iri === at)?.parent)
        totals.set(at, (totals.get(at) ?? 0) + figures);
    }
    return tree
      .filter((entry) => entry.depth && totals.has(entry.iri))
      .map((entry) => ({
        value: entry.iri,
        label: entry.label,
        figures: totals.get(entry.iri),
        depth: entry.depth - 1,
      }));
  }

  return Object.assign(element, {
    values,
    show(parameters) {
      for (const [name, control] of Object.entries(controls)) control.value = parameters.getAll(name).join("; ");
      for (const name of grouped) controls[name].closest("details").open ||= parameters.has(name);
      category = parameters.get("category") ?? "";
      drawClasses();
      counts.ariaBusy = true;
    },
    async count(counting) {
      const [facets, known] = await Promise.all([counting, classes()]);
      tree = known;
      drawClasses();
      counts.ariaBusy = false;
      fill(
        counts,
        facets && [
          !facets.complete &&
            h("p.quiet", null, `Counts are of the first ${facets.counted.toLocaleString("en")} figures.`),
          list("Class", byClass(facets.category), (value) => ({ category: value })),
          list("Applicant", facets.applicant, (value) => ({ applicant: `"${value.replace(/["\\]/g, " ")}"` })),
          list("IPC or CPC", facets.ipc, (value) => ({ ipc: value })),
          list(
            "Year",
            facets.year.toSorted((a, b) => b.value - a.value),
            (value) => ({ after: value, before: String(+value + 1) }),
          ),
        ],
      );
    },
  });
}
