// The map of prior-art candidates, with its clusters, its threshold, and the list of what passes that.

import { button, counted, drawn, field, fill, h, select, state, table } from "./dom.js";
import { link, thumbnail } from "./names.js";
import { call } from "./server.js";

const [WIDTH, HEIGHT, MARGIN] = [900, 560, 30];
const COLOURS = [
  "#1d5fb4",
  "#d55e00",
  "#009e73",
  "#b3478c",
  "#8a6d00",
  "#3d9ccf",
  "#6b4fbb",
  "#c0392b",
  "#557a1f",
  "#555555",
  "#00838f",
  "#a0522d",
];
const LISTED = 200;
let threshold = 0;

const colour = (cluster) => COLOURS[cluster % COLOURS.length];

function scale(values, length) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return (value) => MARGIN + (length - 2 * MARGIN) * (most > least ? (value - least) / (most - least) : 0.5);
}

function plot(found) {
  const all = [found.topic, ...found.points];
  const [x, y] = [
    scale(
      all.map((point) => point.x),
      WIDTH,
    ),
    scale(
      all.map((point) => point.y),
      HEIGHT,
    ),
  ];
  const peek = h(".peek");
  const dots = found.points.map((point) => {
    const dot = drawn("circle", {
      cx: x(point.x),
      cy: y(point.y),
      r: 5,
      fill: colour(point.cluster),
      stroke: "white",
      "stroke-width": 0.7,
    });
    dot.addEventListener("pointerenter", () => {
      const [across, down] = [x(point.x) / WIDTH, y(point.y) / HEIGHT];
      Object.assign(peek.style, {
        left: `${100 * across}%`,
        top: `${100 * down}%`,
        translate: [across, down].map((share) => (share > 0.55 ? "calc(-100% - 12px)" : "12px")).join(" "),
      });
      fill(
        peek,
        point.image && h("span.picture", null, thumbnail(point.image, "", false)),
        h("b", null, point.number),
        h("div", null, point.title),
        h(".quiet", null, `correlation ${point.correlation.toFixed(2)} · ${point.status}`),
      );
    });
    dot.addEventListener("pointerleave", () => fill(peek));
    return dot;
  });
  const taken = [];
  const names = found.clusters.map((cluster, n) => {
    const members = all.filter((point) => point.cluster === n);
    const mean = (of) => members.reduce((sum, point) => sum + of(point), 0) / members.length;
    const half = 4.2 * cluster.name.length;
    const at = {
      x: Math.min(
        WIDTH - half,
        Math.max(
          half,
          mean((point) => x(point.x)),
        ),
      ),
      y: Math.max(16, mean((point) => y(point.y)) - 14),
      half,
    };
    while (taken.some((other) => Math.abs(other.x - at.x) < other.half + half && Math.abs(other.y - at.y) < 17))
      at.y += 17;
    taken.push(at);
    return drawn("text", { x: at.x, y: at.y, "text-anchor": "middle", fill: colour(n) }, cluster.name);
  });
  const picture = drawn(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": "The candidates by their first two principal components. The table lists them.",
    },
    dots.map((dot, n) =>
      drawn(
        "a",
        {
          href: link("document", { name: found.points[n].document }),
          tabindex: -1,
          "aria-label": found.points[n].number ?? "No number",
        },
        dot,
      ),
    ),
    names,
    drawn(
      "text",
      { x: x(found.topic.x), y: y(found.topic.y) + 9, "text-anchor": "middle", style: { fontSize: "28px" } },
      "★",
    ),
  );
  return { element: h(".plot", null, picture, peek), dots };
}

// A bar for each split of the dendrogram.
function heights(found, change) {
  return h(
    ".heights",
    { role: "group", "aria-label": "Number of clusters" },
    found.heights
      .slice(0, 11)
      .map((height, n) =>
        button(n + 2, () => change({ clusters: n + 2 }), {
          "aria-label": `${n + 2} clusters`,
          "aria-pressed": String(n + 2 === found.clusters.length),
          style: { height: `${(100 * height) / (found.heights[0] || 1)}%` },
        }),
      ),
  );
}

export async function atlas(terms, change, signal) {
  const found = await call("POST", "api/prior-art/map", { body: terms, signal });
  const narrowed = terms.getAll("narrow");
  const widen =
    narrowed.length > 0 && button("Widen again", () => change({ narrow: narrowed.slice(0, -1), clusters: null }));
  if (!found.points.length) return [state("No candidates are left", "Widen the map, or try a later date."), widen];
  const { element, dots } = plot(found);
  const [list, said] = [h("div"), h("output")];
  function cut() {
    const passes = (point) => point.correlation >= (threshold || -1);
    const kept = found.points.filter(passes).sort((a, b) => b.correlation - a.correlation);
    dots.forEach((dot, n) => dot.classList.toggle("below", !passes(found.points[n])));
    fill(said, `${threshold.toFixed(2)}: ${kept.length} of ${counted(found.points.length, "patent")}`);
    fill(
      list,
      table(
        ["Number", "Title", "Correlation", "Cluster", "Dates"],
        kept
          .slice(0, LISTED)
          .map((point) => [
            h("a", { href: link("document", { name: point.document }) }, point.number ?? "No number"),
            point.title,
            point.correlation.toFixed(2),
            found.clusters[point.cluster].name,
            point.status,
          ]),
      ),
      kept.length > LISTED &&
        h("p.quiet", null, `The best ${LISTED} are listed. Raise the threshold, or narrow the map.`),
    );
  }
  const slider = h("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.01,
    value: threshold,
    oninput: () => {
      threshold = +slider.value;
      cut();
    },
  });
  cut();
  return [
    h(
      ".atlas",
      null,
      element,
      h(
        "div",
        null,
        field(
          "Terms of",
          select(
            [
              ["both", "titles and abstracts"],
              ["titles", "titles only"],
              ["abstracts", "abstracts only"],
            ],
            terms.get("fields") ?? "both",
            { onchange: (event) => change({ fields: event.target.value, narrow: null, clusters: null }) },
          ),
        ),
        field("Least correlation with the topic (★)", slider),
        said,
        h("h3", null, `Clusters (${found.proposed} proposed)`),
        heights(found, change),
        h(
          "ul.legend",
          null,
          found.clusters.map((cluster, n) =>
            h(
              "li",
              null,
              h("i", { style: { background: colour(n) } }),
              cluster.name,
              h("span.quiet", null, ` ${cluster.patents}`),
              !n && " ★",
            ),
          ),
        ),
        h(
          ".tools",
          null,
          button(
            "Narrow to the topic's cluster",
            () => change({ narrow: [...narrowed, found.clusters.length], clusters: null }),
            { class: "primary" },
          ),
          widen,
        ),
      ),
    ),
    h("h2", null, "Above the threshold"),
    list,
  ];
}
