// What was recognised in a figure, to stand beside its drawing: a flowchart, molecules, or a mark's strokes.

import { button, counted, download, drawn, facts, h, toast } from "./dom.js";
import { link, parseRegion } from "./names.js";
import { send } from "./server.js";
import { outlined } from "./viewer.js";

const FORMATS = { mermaid: ["Mermaid", "mmd"], dot: ["Graphviz", "dot"], "clef-ip": ["CLEF-IP", "txt"] };
// A molecule read with less confidence than this is shown as doubtful.
const SURE = 0.8;
// Units of the chart's drawing, which is 1,000 wide: how far an edge that would cross other nodes bends away.
const DETOUR = 60;

const panel = (tools, ...content) =>
  h(".recognised", null, h(".tools", null, tools), h(".scroller", { tabindex: 0 }, content));

function outline(shape, { x, y, width, height }) {
  const corners = (...points) =>
    drawn("polygon", { points: points.map(([across, down]) => [x + across * width, y + down * height]).join(" ") });
  const box = (more) => drawn("rect", { x, y, width, height, ...more });
  const shapes = {
    diamond: () => corners([0.5, 0], [1, 0.5], [0.5, 1], [0, 0.5]),
    parallelogram: () => corners([0.1, 0], [1, 0], [0.9, 1], [0, 1]),
    oval: () => box({ rx: height / 2 }),
    circle: () => box({ rx: width / 2, ry: height / 2 }),
    cylinder: () => box({ rx: width / 2, ry: height / 6 }),
    double_rectangle: () => [box(), box({ x: x + 0.05 * width, width: 0.9 * width })],
    no_box: () => box({ class: "unboxed" }),
  };
  return (shapes[shape] ?? box)();
}

const middle = (box) => [box.x + box.width / 2, box.y + box.height / 2];

// Where the line from a box's middle to a point leaves the box.
function exit(box, [x, y]) {
  const [fromX, fromY] = middle(box);
  const reach = Math.max(Math.abs(x - fromX) / (box.width / 2), Math.abs(y - fromY) / (box.height / 2), 1e-6);
  return [fromX + (x - fromX) / reach, fromY + (y - fromY) / reach];
}

function arrow(edge, boxes) {
  const ends = [boxes[edge.source], boxes[edge.target]];
  const [[x0, y0], [x1, y1]] = ends.map(middle);
  const along = Array.from({ length: 40 }, (_, n) => [x0 + ((x1 - x0) * n) / 40, y0 + ((y1 - y0) * n) / 40]);
  const holds = (box, [x, y]) => x > box.x && x < box.x + box.width && y > box.y && y < box.y + box.height;
  const crossed = boxes.filter((box) => !ends.includes(box) && along.some((point) => holds(box, point)));
  const isSteep = Math.abs(y1 - y0) >= Math.abs(x1 - x0);
  const isLoop = edge.source === edge.target;
  const sizes = [...crossed, ...ends].map((box) => (isSteep ? box.width : box.height));
  const bend = crossed.length || isLoop ? (Math.max(...sizes) * 0.7 + DETOUR) * (y1 + x1 > y0 + x0 ? 1 : -1) : 0;
  const [across, down] = isSteep ? [bend, 0] : [0, bend];
  const spread = isLoop ? DETOUR : 0;
  const pulls = bend
    ? [[x0 + across, y0 + down - spread], [x1 + across, y1 + down + spread]]
    : [[x1, y1], [x0, y0]];
  const [from, to] = ends.map((box, n) => exit(box, pulls[n]));
  const [x, y] = bend ? [0, 1].map((n) => 0.6 * pulls[0][n] + 0.4 * from[n]) : [0, 1].map((n) => (from[n] + to[n]) / 2);
  return [
    drawn("path", {
      d: bend ? `M${from} C${pulls[0]} ${pulls[1]} ${to}` : `M${from} L${to}`,
      class: "edge",
      "marker-end": edge.directed && "url(#arrowhead)",
    }),
    edge.text && drawn("text", { x: x + 8, y }, edge.text),
  ];
}

// The nodes stand where the drawing has them. One that a person added stands below the others.
function chart(figure, view, ratio) {
  const boxes = figure.nodes.map((node, n) => {
    const { x, y, width, height } = parseRegion(node.place ?? `35,${105 + 2 * n},30,8`);
    return { x: 10 * x, y: (10 * y) / ratio, width: 10 * width, height: (10 * height) / ratio };
  });
  const nodes = figure.nodes.map((node, n) => {
    const [box, mark] = [boxes[n], node.place && outlined(parseRegion(node.place), ".match")];
    const room = box.width * box.height * (node.shape === "diamond" ? 0.4 : 0.8);
    const size = Math.min(24, box.height / 2, Math.sqrt(room / (node.text?.length ?? 1)));
    return drawn(
      "g",
      { class: "node", onpointerenter: () => mark && view.layer.append(mark), onpointerleave: () => mark?.remove() },
      drawn("title", null, [node.numeral, node.shape, node.text].filter(Boolean).join(" · ")),
      outline(node.shape, box),
      drawn("foreignObject", box, h("div", { style: { fontSize: `${size}px` } }, node.text)),
      node.numeral && drawn("text", { x: box.x + box.width + 6, y: box.y + 14, class: "sign" }, node.numeral),
    );
  });
  const head = { id: "arrowhead", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  const save = (format, suffix) =>
    send("GET", "api/flowchart", { parameters: { figure: figure.iri, format } }).then(
      async (reply) => download(`flowchart.${suffix}`, await reply.text(), "text/plain"),
      (error) => toast(error.message),
    );
  return panel(
    [
      h("b", null, `${counted(nodes.length, "node")}, ${counted(figure.edges.length, "edge")}`),
      h("a.button", { href: link("search", { figure: figure.iri, method: "flowchart" }) }, "Similar charts"),
      Object.entries(FORMATS).map(([format, [name, suffix]]) => button(name, () => save(format, suffix))),
    ],
    drawn(
      "svg",
      { class: "chart", viewBox: `-120 -40 1240 ${bottom + 80}`, role: "img", "aria-label": "The chart as it was read" },
      drawn("marker", head, drawn("path", { d: "M0,0 L6,3 L0,6 z" })),
      nodes,
      figure.edges.map((edge) => arrow(edge, boxes)),
    ),
  );
}

function molecule({ smiles, inchi, inchi_key, confidence, r_groups }) {
  const picture = h("img", { alt: "The molecule as it was read" });
  send("GET", "api/depiction", { parameters: { smiles } }).then(
    async (reply) => {
      picture.src = `data:image/svg+xml,${encodeURIComponent(await reply.text())}`;
    },
    (error) => picture.replaceWith(h("p.quiet", null, error.message)),
  );
  const doubt = confidence !== null && confidence < SURE && h("b", null, ", doubtful: check the drawing");
  return h(
    "section.molecule",
    null,
    picture,
    facts([
      ["SMILES", h("code", null, smiles)],
      ["InChI", inchi && h("code", null, inchi)],
      ["InChIKey", inchi_key && h("code", null, inchi_key)],
      ["Markush", r_groups.join(", ")],
      ["Confidence", confidence !== null && [confidence, doubt]],
    ]),
    h(
      ".tools",
      null,
      h("a.button", { href: link("search", { molecule: smiles }) }, "Similar molecules"),
      h("a.button", { href: link("search", { substructure: smiles }) }, "Molecules that hold it"),
    ),
  );
}

function strokes(figure, ratio) {
  const lines = figure.strokes.map((stroke) =>
    drawn(
      "polyline",
      { points: stroke.points, class: stroke.type },
      drawn("title", null, `${stroke.type}: line ${stroke.line}, circle ${stroke.circle}, polygon ${stroke.polygon}`),
    ),
  );
  return panel(
    [
      h("b", null, counted(lines.length, "stroke")),
      ["contour", "skeleton"].map((type) => h(`span.key.${type}`, null, type)),
      h("a.button", { href: link("search", { figure: figure.iri, method: "strokes" }) }, "Similar strokes"),
    ],
    drawn(
      "svg",
      { class: "strokes", viewBox: `-4 -4 108 ${100 / ratio + 8}`, role: "img", "aria-label": "The mark's strokes" },
      drawn("g", { transform: `scale(1 ${1 / ratio})` }, lines),
    ),
  );
}

// `view` shows the figure's picture, if it has one.
export async function recognised(figure, view) {
  if (figure.molecules.length)
    return panel(h("b", null, counted(figure.molecules.length, "molecule")), figure.molecules.map(molecule));
  if (!view || !(figure.nodes.length || figure.strokes.length)) return null;
  const image = view.layer.querySelector("img");
  await image.decode().catch(() => {});
  const ratio = image.naturalWidth / image.naturalHeight || 1;
  return figure.nodes.length ? chart(figure, view, ratio) : strokes(figure, ratio);
}

export const STRUCTURES = {
  unreadable: "could not be read, and is searched as a picture only",
  pending: "not read yet: install the extra chemistry, and run `kg-pir reindex`",
};
