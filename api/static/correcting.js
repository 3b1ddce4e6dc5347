// The dialog in which a curator corrects a figure, and the list of corrections.

import { acting, button, dialog, field, fill, h, section, select, table, toast } from "./dom.js";
import { classOptions, className, figureName, imageUrl, link, parseRegion, regionText, shortName } from "./names.js";
import { call, classes, forgetClasses, get, post } from "./server.js";
import { outlined, viewer } from "./viewer.js";

const AUTHOR = "kg-pir-author";

export const author = () => localStorage.getItem(AUTHOR) || undefined;

export async function correct(figure, kind, ...values) {
  const result = await post("corrections", { figure, kind, values, author: author() });
  forgetClasses();
  return result;
}

export function correctionTable(list, trouble, mayUndo = true) {
  const shown = (entry, value) => (entry.kind === "class" ? className(value) : value);
  const undo = (entry) =>
    button(
      "Undo",
      acting(trouble, async () => {
        await call("POST", "api/undo", {
          parameters: { correction: entry.iri, ...(author() && { author: author() }) },
        });
        forgetClasses();
        toast("The correction is undone.");
        dispatchEvent(new Event("refresh"));
      }),
      { class: "small" },
    );
  return table(
    ["Figure", "What", "Was", "Now", "By", "When", ""],
    list.map((entry) => [
      h("a", { href: link("figure", { name: entry.figure }) }, shortName(entry.figure)),
      entry.kind,
      shown(entry, entry.replaced),
      shown(entry, entry.value),
      entry.author,
      new Date(entry.time).toLocaleString(),
      entry.undone ? "undone" : mayUndo && undo(entry),
    ]),
  );
}

function recutting(figure, siblings, save) {
  let boxes = [];
  const [drawn, status] = [h("div"), h("span.quiet")];
  const apply = button(
    "",
    save(() => [boxes.length > 1 ? "split" : "region", ...boxes.map(regionText)]),
    { class: "primary" },
  );
  function redraw() {
    fill(
      drawn,
      boxes.map((box, n) => outlined(box, ".drawn", h("span.tag", null, n + 1))),
    );
    fill(apply, boxes.length > 1 ? `Split into ${boxes.length}` : "Use this region").disabled = !boxes.length;
    fill(
      status,
      boxes.length > 1 ? "The first keeps the label." : "Drag one box for a new region, or several to split.",
    );
  }
  const view = viewer(imageUrl(figure.sheet.image), {
    alt: "The sheet",
    rotation: figure.sheet.rotation,
    onbox: (box) => {
      boxes.push(box);
      redraw();
    },
    tools: [
      apply,
      button("Clear", () => {
        boxes = [];
        redraw();
      }),
      status,
    ],
  });
  view.layer.append(outlined(parseRegion(figure.region), ".match"), drawn);
  redraw();
  const other = select(siblings.map((one) => [one.iri, figureName(one.label)]));
  return h(
    "div",
    null,
    view,
    siblings.length > 0 &&
      h(
        ".row",
        null,
        field("Merge with", other),
        button(
          "Merge",
          save(() => ["merge", other.value]),
        ),
      ),
  );
}

export async function correcting(figure) {
  const [tree, owner, history] = await Promise.all([
    classes(),
    figure.document && get("document", { name: figure.document.iri }),
    get("corrections", { figure: figure.iri }),
  ]);
  const trouble = h("div");
  const save = (what) =>
    acting(trouble, async () => {
      const result = await correct(figure.iri, ...what());
      toast("The correction is saved.");
      window.history.replaceState(null, "", link("figure", { name: result.figure }));
      dispatchEvent(new Event("refresh"));
    });
  const row = (label, kind, control) =>
    h(
      "form.row",
      { onsubmit: save(() => [kind, control.value]) },
      field(label, control),
      h("button", { "aria-label": `Save the ${kind}` }, "Save"),
    );
  const turns = [
    [0, "as it is"],
    [90, "a quarter clockwise"],
    [180, "half a turn"],
    [270, "a quarter anticlockwise"],
  ];
  const siblings = owner?.figures.filter((one) => one.sheet === figure.sheet?.iri && one.iri !== figure.iri) ?? [];
  dialog(
    `Correct ${shortName(figure.iri)}`,
    trouble,
    h(
      ".two",
      null,
      h(
        "div",
        null,
        row("Class", "class", select(classOptions(tree), figure.class)),
        figure.sheet && row("Label", "label", h("input", { value: figure.label })),
        row("Caption", "caption", h("textarea", { rows: 4 }, figure.caption)),
        figure.sheet &&
          row("Turn", "rotation", select(turns.map(([by, label]) => [(figure.rotation + by) % 360, label]))),
        field(
          "Your name, for the record",
          h("input", {
            value: author(),
            placeholder: "the server's login name",
            oninput: (event) => localStorage.setItem(AUTHOR, event.target.value.trim()),
          }),
        ),
      ),
      figure.sheet?.image && recutting(figure, siblings, save),
    ),
    history.length > 0 && section("Corrections so far", correctionTable(history, trouble)),
  );
}
