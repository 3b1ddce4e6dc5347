// A term of a SPARQL result as a link, a picture or text.

import { h } from "./dom.js";
import { imageUrl, link, thumbnail } from "./names.js";
import { about } from "./server.js";

// Characters. A descriptor or a whole description is cut to this.
const LONGEST = 300;

function shortened(iri) {
  const [prefix, start] = Object.entries(about.prefixes).find(([, start]) => iri.startsWith(start)) ?? [];
  return prefix ? `${prefix}:${iri.slice(start.length)}` : iri.replace(about.base, "");
}

// `images` holds the pictures of the IRIs that are figures.
export function term(cell, images = new Map()) {
  if (!cell) return "";
  const text =
    cell.type === "triple"
      ? Object.values(cell.value)
          .map((part) => part.value)
          .join(" ")
      : cell.value;
  if (cell.type !== "uri") {
    if (/#double$/.test(cell.datatype ?? "") && Number.isFinite(+text))
      return h("span", { title: text }, +(+text).toPrecision(5));
    return (cell.type === "bnode" ? "_:" : "") + (text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text);
  }
  if (/\/image\/[\da-f]{64}\.png$/.test(text))
    return h("a.picture.cell", { href: imageUrl(text) }, thumbnail(text, "The picture"));
  return h(
    "a",
    { href: link("resource", { name: text }), title: text },
    images.has(text) && h("span.picture.cell", null, thumbnail(images.get(text))),
    shortened(text),
  );
}
