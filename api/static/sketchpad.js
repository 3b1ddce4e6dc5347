// A canvas to draw a query on, with a mouse, a pen or a finger.

import { button, h } from "./dom.js";

// Pixels of the picture that is sent, whatever the size at which it is shown.
const SIDE = 512;
const LINE_WIDTH = 5;

// `onchange` is given a PNG of the drawing after each stroke and each undo, or null when nothing is drawn.
export function sketchpad(onchange) {
  const canvas = h("canvas", { width: SIDE, height: SIDE, role: "img", "aria-label": "Draw what you are looking for" });
  const pen = canvas.getContext("2d");
  // Every state of the drawing, so that erasing can be undone too.
  const states = [[]];
  let drawing = null;

  function paint() {
    Object.assign(pen, { fillStyle: "white", lineWidth: LINE_WIDTH, lineCap: "round", lineJoin: "round" });
    pen.fillRect(0, 0, SIDE, SIDE);
    for (const points of [...states.at(-1), ...(drawing ? [drawing.points] : [])]) {
      pen.beginPath();
      pen.moveTo(...points[0]);
      points.forEach((point) => pen.lineTo(...point));
      pen.stroke();
    }
    undo.disabled = states.length === 1;
    erase.disabled = states.at(-1).length === 0;
  }
  function changed() {
    paint();
    if (states.at(-1).length) canvas.toBlob(onchange);
    else onchange(null);
  }
  function at({ clientX, clientY }) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [((clientX - left) * SIDE) / width, ((clientY - top) * SIDE) / height];
  }
  const undo = button("Undo", () => changed(states.pop()), { title: "Undo (Ctrl+Z)" });
  const erase = button("Erase all", () => changed(states.push([])));

  canvas.addEventListener("pointerdown", (event) => {
    // A palm or a second finger draws nothing.
    if (event.button || drawing) return;
    canvas.setPointerCapture(event.pointerId);
    const [x, y] = at(event);
    drawing = { pointer: event.pointerId, points: [[x, y], [x + 0.1, y]] };
    paint();
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerId !== drawing?.pointer) return;
    const between = event.getCoalescedEvents?.() ?? [];
    drawing.points.push(...(between.length ? between : [event]).map(at));
    paint();
  });
  canvas.addEventListener("lostpointercapture", (event) => {
    if (event.pointerId !== drawing?.pointer) return;
    states.push([...states.at(-1), drawing.points]);
    drawing = null;
    changed();
  });
  paint();
  return Object.assign(h(".sketchpad", { hidden: true }, canvas, h(".tools", null, undo, erase)), {
    undo: () => undo.click(),
    reset() {
      states.splice(1);
      paint();
    },
  });
}
