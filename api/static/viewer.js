// A picture that can be zoomed, turned and boxed. Whatever is put in `layer` is placed in percentages of the picture.

import { button, h } from "./dom.js";
import { placed } from "./names.js";

const ZOOM_STEP = 1.4;
const MOST_ZOOM = 12;
// Percent. A shorter drag is a click.
const SMALLEST_BOX = 1.5;

export function viewer(source, { alt = "", rotation = 0, onbox, tools = [] } = {}) {
  const image = h("img", { src: source, alt, draggable: "false" });
  const layer = h(".layer", null, image);
  const frame = h(".frame", null, layer);
  const stage = h(
    ".stage",
    { tabindex: 0, role: "group", "aria-label": `${alt}. Keys: + and − zoom, 0 fits, R turns.` },
    frame,
  );
  let zoom = 1;

  function lay(about = { x: stage.clientWidth / 2, y: stage.clientHeight / 2 }) {
    const { naturalWidth: width, naturalHeight: height } = image;
    if (!width || !stage.offsetWidth) return;
    const [across, down] = rotation % 180 ? [height, width] : [width, height];
    const scale = zoom * Math.min((stage.offsetWidth - 32) / across, (stage.offsetHeight - 32) / down, 3);
    const under = [(stage.scrollLeft + about.x) / stage.scrollWidth, (stage.scrollTop + about.y) / stage.scrollHeight];
    Object.assign(frame.style, { width: `${across * scale}px`, height: `${down * scale}px` });
    Object.assign(layer.style, {
      width: `${width * scale}px`,
      height: `${height * scale}px`,
      rotate: `${rotation}deg`,
    });
    layer.style.setProperty("--turn", `${rotation}deg`);
    stage.scrollTo(under[0] * stage.scrollWidth - about.x, under[1] * stage.scrollHeight - about.y);
  }
  const zoomBy = (factor, about) => {
    zoom = Math.min(MOST_ZOOM, Math.max(1, zoom * factor));
    lay(about);
  };
  const keys = {
    "+": () => zoomBy(ZOOM_STEP),
    "-": () => zoomBy(1 / ZOOM_STEP),
    0: () => zoomBy(0),
    r: () => {
      rotation = (rotation + 90) % 360;
      lay();
    },
  };
  image.addEventListener("load", () => lay());
  new ResizeObserver(() => lay()).observe(stage, { box: "border-box" });
  stage.addEventListener(
    "keydown",
    (event) => !event.ctrlKey && !event.metaKey && keys[event.key.replace("=", "+")]?.(),
  );
  stage.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const { left, top } = stage.getBoundingClientRect();
      zoomBy(Math.exp(-event.deltaY / 300), { x: event.clientX - left, y: event.clientY - top });
    },
    { passive: false },
  );
  if (onbox) boxing(layer, onbox);

  const bar = h(
    ".tools",
    null,
    button("−", keys["-"], { "aria-label": "Zoom out" }),
    button("+", keys["+"], { "aria-label": "Zoom in" }),
    button("Fit", keys[0]),
    button("Turn ↻", keys.r, { "aria-label": "Turn" }),
    tools,
  );
  return Object.assign(h(".viewer", null, bar, stage), { layer });
}

function boxing(layer, onbox) {
  // Offsets are in the layer's own frame, however it is turned.
  function at({ target, offsetX, offsetY }) {
    const [left, top] = target === layer ? [0, 0] : [target.offsetLeft, target.offsetTop];
    const shares = [(left + offsetX) / layer.offsetWidth, (top + offsetY) / layer.offsetHeight];
    return shares.map((share) => 100 * Math.min(1, Math.max(0, share)));
  }
  let start, box;
  const outline = h(".box.drawn");
  layer.classList.add("boxable");
  layer.addEventListener("pointerdown", (event) => {
    [start, box] = [event.button ? null : at(event), null];
  });
  layer.addEventListener("pointermove", (event) => {
    if (!start || !event.buttons) return;
    const [x, y] = at(event);
    box = {
      x: Math.min(x, start[0]),
      y: Math.min(y, start[1]),
      width: Math.abs(x - start[0]),
      height: Math.abs(y - start[1]),
    };
    // Not before it is a drag, or a numeral would get no click.
    if (Math.max(box.width, box.height) < SMALLEST_BOX) return;
    layer.setPointerCapture(event.pointerId);
    Object.assign(outline.style, placed(box));
    layer.append(outline);
  });
  layer.addEventListener("lostpointercapture", (event) => {
    if (event.target !== layer) return;
    start = null;
    outline.remove();
    if (box && Math.min(box.width, box.height) > SMALLEST_BOX) onbox(box);
  });
}

export const outlined = (box, kind = "", ...content) => h(`.box${kind}`, { style: placed(box) }, content);
