// Curation: the class tree, new classes, the review queue, and the corrections.

import { correct, correctionTable } from "../correcting.js";
import { acting, fill, h, select, state } from "../dom.js";
import { extending } from "../extending.js";
import { classOptions, link, shortName, thumbnail } from "../names.js";
import { about, classes, get } from "../server.js";

const readOnly = () =>
  state("This browser may only read", "To curate, run `kg-pir open` on the machine that serves the store.");

function classTree(tree, parameters) {
  return h(
    ".tree",
    null,
    tree.map((entry) =>
      h(
        ".branch",
        { "aria-current": [entry.iri, entry.name].includes(parameters.get("class")) && "true" },
        h(
          "div",
          { style: { paddingLeft: `${1.4 * entry.depth}rem` } },
          h("a", { href: link("search", { category: entry.iri }) }, h("b", null, entry.label)),
          " ",
          h("span.badge", null, entry.figures.toLocaleString("en")),
          " ",
          about.can_write &&
            h(
              "a.quiet",
              {
                href: link("curate", { tab: "add", parent: entry.iri }),
                "aria-label": `Add a class under ${entry.label}`,
              },
              "+ subclass",
            ),
          h(".quiet", { title: entry.cues.join(", ") }, entry.definition ?? entry.cues.join(", ")),
        ),
        h(
          ".samples",
          null,
          entry.samples.map((sample) =>
            h(
              "a.picture",
              { href: link("figure", { name: sample.iri }) },
              thumbnail(sample.image, shortName(sample.iri)),
            ),
          ),
        ),
      ),
    ),
  );
}

function doubtful(entry, tree) {
  const trouble = h("div");
  const control =
    entry.doubt === "class" ? select(classOptions(tree), entry.class) : h("input", { value: entry.label });
  control.ariaLabel = `The ${entry.doubt} of ${shortName(entry.iri)}`;
  const settle = acting(trouble, async () => {
    await correct(entry.iri, entry.doubt, control.value);
    card.nextElementSibling?.querySelector("select, input").focus();
    if (card.parentNode.children.length === 1) dispatchEvent(new Event("refresh"));
    card.remove();
  });
  const card = h(
    "form.card",
    { onsubmit: settle },
    h("a.picture", { href: link("figure", { name: entry.iri }) }, thumbnail(entry.image, shortName(entry.iri))),
    h(
      ".line",
      null,
      h("span", null, shortName(entry.iri)),
      h("span.quiet", null, `${entry.doubt} ${entry.confidence}`),
    ),
    h("p.caption", { title: entry.caption }, entry.caption),
    h(".row", null, control, h("button", null, "Confirm")),
    trouble,
  );
  return card;
}

async function review(tree, _, signal) {
  const queue = await get("review", { limit: 60 }, signal);
  if (!queue.length)
    return state(
      "Nothing to review",
      "The program is sure of every class and label. You can still correct a figure on its own page.",
    );
  return [
    h("p.quiet", null, "The least certain come first. Change the value if it is wrong, and confirm it."),
    h(
      ".grid.wide",
      null,
      queue.map((entry) => doubtful(entry, tree)),
    ),
  ];
}

async function corrections(_, __, signal) {
  const [list, trouble] = [await get("corrections", { limit: 200 }, signal), h("div")];
  return list.length
    ? [trouble, correctionTable(list, trouble, about.can_write)]
    : state("No corrections yet", "Open a figure and press Correct, or work through the review queue.");
}

const TABS = {
  classes: { label: "Classes", draw: classTree },
  add: { label: "Add a class", draw: extending, writes: true },
  review: { label: "Review", draw: review, writes: true },
  corrections: { label: "Corrections", draw: corrections },
};

export async function show(main, parameters, signal) {
  const tab = Object.hasOwn(TABS, parameters.get("tab")) ? TABS[parameters.get("tab")] : TABS.classes;
  const content =
    tab.writes && !about.can_write
      ? readOnly()
      : await tab.draw(await classes(tab === TABS.classes), parameters, signal);
  if (signal.aborted) return;
  const tabs = Object.entries(TABS).map(([name, one]) =>
    h("a", { href: link("curate", { tab: name }), "aria-current": one === tab && "page" }, one.label),
  );
  fill(main, h(".page", null, h("nav.tabs", { "aria-label": "Curation" }, tabs), content));
  requestAnimationFrame(() => main.querySelector(".branch[aria-current]")?.scrollIntoView({ block: "center" }));
}
