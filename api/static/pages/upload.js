// Uploads patents, and follows each upload to its files' outcomes.

import { button, counted, field, fill, h, problem, select, state, table } from "../dom.js";
import { link } from "../names.js";
import { about, failure, forgetClasses, get, headers } from "../server.js";

// Milliseconds.
const POLL_INTERVAL = 500;
// It outlives the page, so that one can search while patents are read.
const uploads = h(".uploads", { "aria-live": "polite" });
const followed = new Set();

// Each file of a dropped folder comes with its path, which ties an office's XML to its images.
async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath, await new Promise((resolve, reject) => entry.file(resolve, reject))]];
  const [reader, files] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
    for (const child of batch) files.push(...(await filesUnder(child)));
  }
  return files;
}

// fetch cannot tell how far an upload has come.
function transmit(files, kind, onprogress) {
  const [form, request] = [new FormData(), new XMLHttpRequest()];
  files.forEach(([path, file]) => form.append("files", file, path));
  return new Promise((resolve, reject) => {
    request.open("POST", `api/jobs?as=${kind}`);
    Object.entries(headers()).forEach(([name, value]) => request.setRequestHeader(name, value));
    request.upload.onprogress = (event) => onprogress(event.loaded / event.total);
    request.onload = () =>
      request.status === 202
        ? resolve(JSON.parse(request.response))
        : reject(failure(request.status, request.response));
    request.onerror = () =>
      reject(new Error("The upload broke off. If it is large, send it in parts, or run `kg-pir ingest`."));
    request.send(form);
  });
}

function outcomes(list) {
  const gave = (one) =>
    one.documents > 0 && [
      one.number ? h("a", { href: link("document", { name: one.number }) }, one.number) : "No number",
      one.documents > 1 && ` and ${counted(one.documents - 1, "other")}`,
      `, ${counted(one.sheets, "sheet")}, ${counted(one.figures, "figure")}. `,
    ];
  const notes = { unchanged: "It is in the store already.", ignored: "It is of no kind that holds patents." };
  return table(
    ["File", "Outcome", "Details"],
    list.map((one) => [
      one.path,
      h("span.status", { "data-status": one.status }, one.status),
      [gave(one), notes[one.status], one.problems.join("; ")],
    ]),
  );
}

async function follow(title, start) {
  const [bar, said] = [h("progress", { max: 1, value: 0, "aria-label": title }), h("span.quiet", null, "Sending…")];
  const body = h("div", null, h(".tools", null, bar, said));
  uploads.prepend(h("section", null, h("h2", null, title), body));
  try {
    let job = await start((share) => {
      bar.value = share;
    });
    followed.add(job.id);
    while (["waiting", "running"].includes(job.state)) {
      bar.value = job.progress;
      fill(said, job.state === "waiting" ? "Waiting for an earlier upload…" : `Reading ${job.file}…`);
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL));
      job = await get(`jobs/${job.id}`);
    }
    if (job.error) throw new Error(job.error);
    forgetClasses();
    fill(body, Array.isArray(job.result) ? outcomes(job.result) : "The store is reindexed.");
  } catch (error) {
    fill(body, problem(error, "Files that were read are kept; you can send them all again."));
  }
}

export async function show(main, _, signal) {
  if (!about.can_write)
    return fill(
      main,
      state("This browser may only read", "To upload, run `kg-pir open` on the machine that serves the store."),
    );
  const kind = select(
    [
      ["patents", "patents"],
      ["figures", "single figures"],
      ["trademarks", "trademarks"],
    ],
    "patents",
  );
  const upload = (files) =>
    files.length > 0 && follow(counted(files.length, "file"), (onprogress) => transmit(files, kind.value, onprogress));
  const picker = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    "aria-label": "Patent files",
    onchange: () => {
      upload([...picker.files].map((file) => [file.name, file]));
      picker.value = "";
    },
  });
  addEventListener(
    "drop",
    async ({ dataTransfer }) => {
      const dropped = [...dataTransfer.items]
        .filter((item) => item.kind === "file")
        .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
      upload(
        (await Promise.all(dropped.map(([entry, file]) => (entry ? filesUnder(entry) : [[file.name, file]])))).flat(),
      );
    },
    { signal },
  );
  fill(
    main,
    h(
      ".page.narrow",
      null,
      h(
        ".dropzone",
        null,
        h("h1", null, "Drop patent files or folders here"),
        h("p.quiet", null, "PDF, TIFF, PNG, JPEG, SVG, XML, MOL, ZIP or TAR; with trademarks, their table too"),
        h(
          ".tools",
          null,
          button("Choose files…", () => picker.click(), { class: "primary" }),
          field("Read as", kind),
          picker,
        ),
      ),
      uploads,
    ),
  );
  for (const job of await get("jobs", null, signal)) {
    if (!followed.has(job.id) && job.state !== "done") follow("An earlier upload", () => job);
  }
}
