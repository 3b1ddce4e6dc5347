// One figure: its picture with live numerals, what the text says of it, and how it compares with the query.

import { collectButton } from "../collection.js";
import { correcting } from "../correcting.js";
import { anyOf, button, facts, fill, h, section, sentence, state, toast, wrapped } from "../dom.js";
import { cutOut, pictureOf, split, withBox } from "../examples.js";
import {
  className,
  documentName,
  figureName,
  imageUrl,
  link,
  parseRegion,
  placed,
  shortName,
  tile,
  turned,
} from "../names.js";
import { recognised, STRUCTURES } from "../recognitions.js";
import { about, get } from "../server.js";
import { outlined, viewer } from "../viewer.js";

const WHOLE = { x: 0, y: 0, width: 100, height: 100 };

// A place on the page, as percentages of the figure's upright picture.
function inPicture(region, figure) {
  const [box, whole] = [region, figure.region].map(parseRegion);
  const [across, down] = [100 / whole.width, 100 / whole.height];
  return turned(
    {
      x: (box.x - whole.x) * across,
      y: (box.y - whole.y) * down,
      width: box.width * across,
      height: box.height * down,
    },
    figure.rotation,
  );
}

const partName = (part) => `${part.numeral}: ${part.name ?? "not named in the text"}`;

function highlight(main, numeral) {
  const named = [...main.querySelectorAll("[data-numeral]")];
  named.forEach((element) => element.classList.toggle("chosen", element.dataset.numeral === numeral));
  return named.filter((element) => element.dataset.numeral === numeral);
}

// To the first paragraph with the numeral: one that discusses the figure or, failing that, any of the description.
async function leadToText(main, figure, part) {
  if (!highlight(main, part.numeral).some((element) => element.matches("mark"))) {
    const found = await get("mentions", { figure: figure.iri, numeral: part.numeral }).catch((error) =>
      toast(error.message),
    );
    if (found?.length === 0) toast(`The text does not mention ${part.numeral}.`);
    fill(
      main.querySelector(".elsewhere"),
      found?.length > 0 && section(`Where the description names ${part.numeral}`, paragraphs(main, figure, found)),
    );
  }
  highlight(main, part.numeral)
    .find((element) => element.matches("mark"))
    ?.scrollIntoView({ block: "center" });
}

function paragraphs(main, figure, list) {
  const numerals = new RegExp(
    `(?<!(?:FIG|Fig|[Cc]laim)\\w*\\.? ?|\\d[.,])${anyOf(figure.parts.map((part) => part.numeral)).source}(?![.,]\\d)`,
    "u",
  );
  const marked = (text) =>
    wrapped(text, numerals, (numeral) =>
      h("mark.sign", { "data-numeral": numeral, onpointerenter: () => highlight(main, numeral) }, numeral),
    );
  return list.map((paragraph) =>
    h("p.prose", null, h("span.quiet", null, `¶${paragraph.position} `), marked(paragraph.text)),
  );
}

async function comparison(main, figure, parameters) {
  const view = viewer(imageUrl(figure.image), {
    alt: figureName(figure.label),
    onbox: (box) => {
      location.hash = link("search", { figure: withBox(figure.iri, box) });
    },
    tools: h("span.quiet", null, "Drag a box to search for a detail."),
  });
  view.layer.append(
    ...figure.parts.flatMap((part) =>
      part.regions.map((region) =>
        button(h("span.tip", null, partName(part)), () => leadToText(main, figure, part), {
          class: "numeral",
          "data-numeral": part.numeral,
          "aria-label": partName(part),
          style: placed(inPicture(region, figure)),
        }),
      ),
    ),
  );
  const example = parameters.get("with");
  const source = example && (await pictureOf(example));
  const read = await recognised(figure, view);
  if (!source) return h(".pictures", null, view, read);

  const match = parameters.get("match") && parseRegion(parameters.get("match"));
  const { box } = split(example);
  const query = viewer(source, {
    alt: `The query, ${shortName(example)}`,
    tools: h("b", null, `Query: ${shortName(example)}`),
  });
  const overlay = h(".overlay", { style: placed(match || WHOLE) }, await cutOut(source, box, +parameters.get("turn")));
  if (box) query.layer.append(outlined(box));
  view.layer.append(overlay, match ? outlined(match, ".match") : "");
  const pictures = h(".pictures", { "data-mode": "beside" });
  const modes = Object.entries({ beside: "Side by side", over: "Overlaid", alone: "Alone", ...(read && { read: "As read" }) }).map(([mode, label]) =>
    h(
      "label.check",
      null,
      h("input", {
        type: "radio",
        name: "mode",
        checked: mode === "beside",
        onchange: () => {
          pictures.dataset.mode = mode;
        },
      }),
      label,
    ),
  );
  const said = match ? "The orange box is where the query matches." : "No region matches: these two only look alike.";
  return fill(
    pictures,
    h(".tools.modes", { role: "radiogroup", "aria-label": "Comparison" }, modes, h("span.quiet", null, said)),
    query,
    view,
    read,
  );
}

function why(figure) {
  const control = button(
    "Why?",
    async () => {
      control.disabled = true;
      const found = await get("explanation", { figure: figure.iri }).catch((error) => ({
        reason: error.message,
        looks: [],
      }));
      const looks = found.looks
        .map((look) => `${className(look.class)} ${Math.round(100 * look.probability)}%`)
        .join(", ");
      control.replaceWith(h("p.quiet", null, sentence(found.reason), looks && ` By its pixels: ${looks}.`));
    },
    { class: "small" },
  );
  return control;
}

function details(main, figure) {
  const sheet = figure.sheet && `page ${figure.sheet.page} of ${figure.sheet.file}`;
  return h(
    ".details",
    null,
    h("p.lead", null, figure.caption ?? figure.subject ?? h("span.quiet", null, "The text has no caption for this figure.")),
    facts([
      [
        "Class",
        figure.class && [
          h("a", { href: link("search", { category: figure.class }) }, className(figure.class)),
          figure.confidence !== null && ` (${figure.confidence}) `,
          why(figure),
        ],
      ],
      ["Structure", STRUCTURES[figure.structure]],
      ["Viewpoint", figure.viewpoint],
      ["Depicts", figure.depicts],
      ["Subject", figure.subject !== figure.depicts && figure.subject],
      ["Cue", figure.cue],
      ["Concepts", figure.concepts.join(", ")],
      ["Marked as", figure.is_prior_art && "prior art"],
      ["Published", figure.document?.issued],
      ["Source", sheet],
    ]),
    figure.parts.length > 0 &&
      section(
        "Parts",
        h(
          ".parts",
          null,
          figure.parts.map((part) =>
            button([h("b", null, part.numeral), part.name && ` ${part.name}`], () => leadToText(main, figure, part), {
              "data-numeral": part.numeral,
              onpointerenter: () => highlight(main, part.numeral),
            }),
          ),
        ),
      ),
    figure.refers_to.length > 0 &&
      section(
        "Refers to",
        h(
          ".tiles",
          null,
          figure.refers_to.map((other) => tile(other, figureName(other.label))),
        ),
      ),
    figure.paragraphs.length > 0 && section("Discussed in", paragraphs(main, figure, figure.paragraphs)),
    h(".elsewhere"),
    figure.words && h("details", null, h("summary", null, "Words in the figure"), h("p.prose", null, figure.words)),
  );
}

export async function show(main, parameters, signal) {
  const figure = await get("figure", { name: parameters.get("name") ?? "" }, signal);
  const owner = figure.document ?? {};
  const hit = {
    figure: figure.iri,
    document: owner.iri,
    number: owner.number,
    identifier: owner.identifier,
    file: figure.sheet?.file ?? owner.file,
    title: owner.title,
    issued: owner.issued,
    label: figure.label,
    class: figure.class,
    caption: figure.caption,
    image: figure.image,
  };
  const pictures = figure.image
    ? await comparison(main, figure, parameters)
    : ((await recognised(figure)) ??
      state("No sheet shows this figure", "The text describes it. Upload the patent's drawings to see it."));
  if (signal.aborted) return;
  document.title = `${documentName(hit)} ${figureName(figure.label)} · kg-pir`;
  fill(
    main,
    h(
      ".figure",
      null,
      h(
        "header.heading",
        null,
        h(
          "h1",
          null,
          owner.iri && h("a", { href: link("document", { name: owner.iri }) }, documentName(hit)),
          " ",
          figure.label && figureName(figure.label),
          " ",
          h("span.quiet", null, owner.title),
        ),
        figure.image && h("a.button.primary", { href: link("search", { figure: figure.iri }) }, "Similar"),
        collectButton(hit, null, "★ Collect"),
        about.can_write && button("Correct…", () => correcting(figure)),
      ),
      pictures,
      details(main, figure),
    ),
  );
}
