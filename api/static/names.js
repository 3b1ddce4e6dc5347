// How things are named, linked and pictured.

import { h } from "./dom.js";

export const link = (page, parameters) => `#${page}?${new URLSearchParams(parameters)}`;


// The parameters with some replaced. A list gives several values, and what is empty gives none.
export function withChanges(parameters, changes) {
  const next = new URLSearchParams(parameters);
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values].flat()) if (value || value === 0) next.append(name, value);
  }
  return next;
}

export const localName = (iri) => iri.split(/[#/]/).pop();

export const className = (iri) =>
  iri
    ? localName(iri)
        .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
        .toLowerCase()
    : "";

export const classOptions = (tree) => tree.map((entry) => [entry.iri, "\u2003".repeat(entry.depth) + entry.label]);

export const documentName = (record) => record.number ?? record.identifier ?? record.file ?? "No number";

export const figureName = (label) => (label ? `Fig. ${label}` : "unlabelled");

// From its IRI alone.
export function shortName(iri) {
  const [, number, label] = iri.match(/\/document\/([^/#]+)(?:\/figure\/([^/#]+))?/) ?? [];
  if (!number)
    return iri.startsWith("urn:kg-pir:")
      ? `Your ${iri.includes(":topic:") ? "application" : "image"}`
      : iri.split("#xywh")[0];
  const known = label && !label.startsWith("sheet-");
  return `${/^[A-Z]/.test(number) ? number : "No number"}${known ? ` Fig. ${decodeURIComponent(label)}` : ""}`;
}

export const imageUrl = (iri) => `image/${encodeURIComponent(localName(iri))}`;

export const thumbnailUrl = (iri) => `thumbnail/${encodeURIComponent(localName(iri))}`;

export function thumbnail(iri, alt = "", lazy = true) {
  if (!iri) return h("span.no-picture", null, "Described in the text only");
  return h("img", { loading: lazy && "lazy", src: thumbnailUrl(iri), alt, decoding: "async" });
}

export function parseRegion(text) {
  const [x, y, width, height] = text.replace(/^\w+:/, "").split(",").map(Number);
  return { x, y, width, height };
}

export const regionText = (box) => [box.x, box.y, box.width, box.height].map((value) => +value.toFixed(2)).join(",");

export const placed = (box) => ({
  left: `${box.x}%`,
  top: `${box.y}%`,
  width: `${box.width}%`,
  height: `${box.height}%`,
});

// A box in percentages, after its picture is turned clockwise.
export function turned(box, degrees) {
  if (!(degrees % 360)) return box;
  return turned({ x: 100 - box.y - box.height, y: box.x, width: box.height, height: box.width }, degrees - 90);
}

export function tile(figure, caption) {
  return h(
    "a.tile",
    { href: link("figure", { name: figure.iri }), title: figure.caption },
    h("span.picture", null, thumbnail(figure.image)),
    h("span", null, caption),
  );
}
