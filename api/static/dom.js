// Builds elements. Strings become text nodes and never markup, so nothing from a patent or a user can run.

export function h(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  return furnished(element, properties, children);
}

// The same, for an element of SVG.
export const drawn = (tag, properties, ...children) =>
  furnished(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

function furnished(element, properties, children) {
  for (const [key, value] of Object.entries(properties ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const button = (label, onclick, properties) => h("button", { type: "button", onclick, ...properties }, label);

export const field = (label, control) => h("label.field", null, h("span", null, label), control);

export function select(options, chosen, properties) {
  return h(
    "select",
    properties,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

export function table(columns, rows) {
  const head = h(
    "tr",
    null,
    columns.map((name) => h("th", { scope: "col" }, name)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      null,
      cells.map((cell) => h("td", null, cell)),
    ),
  );
  return h(".scroller", null, h("table", null, h("thead", null, head), h("tbody", null, body)));
}

export function facts(pairs) {
  const known = pairs.filter(([, value]) => value && value.length !== 0);
  return h(
    "dl",
    null,
    known.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]),
  );
}

export const section = (title, ...content) => h("section", null, h("h2", null, title), content);

export const state = (title, ...advice) => h(".state", null, h("h2", null, title), h("p", null, advice));

export const loading = (what) => h(".state.loading", { role: "status" }, `${what}…`);

export const problem = (error, ...advice) =>
  h(".problem", { role: "alert" }, h("strong", null, sentence(error.message)), " ", advice);

export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

let toastTimer;
export function toast(message) {
  const element = fill(document.getElementById("toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 6000);
}

// Runs what a control starts. The control is off meanwhile, and a failure is shown in the given place.
export function acting(place, work) {
  return async (event) => {
    event.preventDefault();
    const control = event.submitter ?? event.currentTarget;
    control.disabled = true;
    fill(place);
    try {
      await work(event);
    } catch (error) {
      fill(place, problem(error));
    } finally {
      control.disabled = false;
    }
  };
}

export function dialog(title, ...content) {
  const box = h(
    "dialog",
    { "aria-label": title, onclose: () => box.remove() },
    h(
      "header",
      null,
      h("h2", null, title),
      button("Close", () => box.close()),
    ),
    content,
  );
  document.querySelector("main").append(box);
  box.showModal();
  return box;
}

// The text with each match of the pattern given to `wrap`.
export function wrapped(text, pattern, wrap) {
  return text.split(pattern).map((piece, n) => (n % 2 ? wrap(piece) : piece));
}

export function anyOf(words) {
  const choices = words
    .toSorted((a, b) => b.length - a.length)
    .map((word) => {
      const escaped = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
      return word > "\u3000" ? escaped : `(?<![\\p{Script=Latin}\\d])${escaped}(?![\\p{Script=Latin}\\d])`;
    });
  return new RegExp(`(${choices.join("|") || "(?!)"})`, "u");
}

export function download(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
