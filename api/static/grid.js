// The grid of hits, with its grouping, its folding of look-alikes, and its keys.

import { collectButton, collected } from "./collection.js";
import { anyOf, button, counted, h, wrapped } from "./dom.js";
import { className, documentName, figureName, link, parseRegion, placed, thumbnail } from "./names.js";

// Pictures that are fetched at once. The rest wait until they are scrolled near.
const EAGER = 60;

// Lies exactly over a picture that is scaled to fit its box.
function matchOutline(image, region) {
  const cover = h("span.cover", null, h("span.box", { style: placed(parseRegion(region)) }));
  image.addEventListener("load", () => cover.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight));
  return cover;
}

function card(hit, position, twins, context) {
  const name = `${documentName(hit)} ${figureName(hit.label)}`;
  const comparison = context.example
    ? { with: context.example, ...(hit.match && { match: hit.match, turn: hit.turn }) }
    : {};
  const picture = thumbnail(hit.image, name, position >= EAGER);
  const mark = (verdict, label, title, key) =>
    button(label, () => context.mark(hit, verdict), {
      "aria-label": title,
      title: `${title} (${key.toUpperCase()})`,
      "data-key": key,
      "aria-pressed": String(context.marked(hit, verdict)),
    });
  return h(
    "article.card",
    { "data-figure": hit.figure },
    h(
      "a.picture",
      { href: link("figure", { name: hit.figure, ...comparison }), title: hit.title, tabindex: position ? -1 : 0 },
      picture,
      hit.match && hit.image && context.showsMatches && matchOutline(picture, hit.match),
    ),
    h(
      ".line",
      null,
      h("a", { href: link("document", { name: hit.document }), title: hit.title, tabindex: -1 }, documentName(hit)),
      h("b", null, hit.label && figureName(hit.label)),
    ),
    h(
      ".line.quiet",
      null,
      h("span", null, className(hit.class)),
      hit.score !== null && h("span.score", { title: "Score" }, hit.score.toFixed(2)),
    ),
    h(
      "p.caption",
      { title: hit.caption },
      wrapped(excerpt(hit), anyOf(hit.words), (word) => h("mark", null, word)),
    ),
    h(
      ".actions",
      null,
      hit.image && [
        h(
          "a.button",
          {
            href: link("search", [["figure", hit.figure], ...context.display]),
            "data-key": "s",
            title: "Find similar figures (S)",
          },
          "Similar",
        ),
        mark("like", "✓", "Good result", "g"),
        mark("unlike", "✕", "Bad result", "b"),
      ],
      collectButton(hit, context.search, "★", context.collected.has(hit.figure)),
    ),
    twins.length > 0 &&
      button(
        `+${twins.length} alike`,
        (event) => {
          event.target.closest(".card").after(...twins.map((twin) => card(twin, EAGER, [], context)));
          event.target.remove();
        },
        { class: "twins", title: `Show ${counted(twins.length, "near-identical drawing")}` },
      ),
  );
}

// The caption less its "FIG. 1 is", and from near its first matching word if that would be out of sight.
function excerpt(hit) {
  const text = (hit.smiles ?? hit.caption ?? hit.title ?? "").replace(/^Fig\w*\.? ?\w+ (is|shows|illustrates|depicts) /i, "");
  const first = text.search(anyOf(hit.words));
  return first > 40 ? `…${text.slice(text.indexOf(" ", first - 24) + 1)}` : text;
}

function neighbour(cards, from, key) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step) return cards[cards.indexOf(from) + step];
  const sign = key === "ArrowDown" ? 1 : -1;
  const distance = (other) =>
    1000 * Math.abs(other.offsetTop - from.offsetTop) + Math.abs(other.offsetLeft - from.offsetLeft);
  return cards
    .filter((other) => sign * (other.offsetTop - from.offsetTop) > 0)
    .sort((a, b) => distance(a) - distance(b))[0];
}

function onKey(event) {
  const from = event.target.closest(".card");
  if (!from || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key.startsWith("Arrow")) {
    event.preventDefault();
    neighbour([...event.currentTarget.querySelectorAll(".card")], from, event.key)
      ?.querySelector(".picture")
      .focus();
  } else if (/^[a-z]$/i.test(event.key)) {
    from.querySelector(`[data-key="${event.key.toLowerCase()}"]`)?.click();
  }
}

// `context.group` is "document", "family" or nothing.
export function grid(hits, context) {
  context = { ...context, collected: new Set(collected().map((hit) => hit.figure)) };
  const twins = Map.groupBy(context.folds ? hits : [], (hit) => hit.same_as);
  const shown = hits.filter((hit) => !context.folds || !hit.same_as);
  const groups = Map.groupBy(shown, (hit) => (context.group ? (hit[context.group] ?? hit.document) : ""));
  let position = 0;
  return h(
    "div",
    { onkeydown: onKey, class: context.group ? "groups" : null },
    [...groups].map(([key, members]) =>
      h(
        "section",
        null,
        key &&
          h(
            "h3",
            { title: members[0].title },
            [...new Set(members.map(documentName))].join(", "),
            " ",
            h("span.quiet", null, members[0].title),
          ),
        h(
          ".grid",
          null,
          members.map((hit) => card(hit, position++, twins.get(hit.figure) ?? [], context)),
        ),
      ),
    ),
  );
}
