// One document: its bibliographic data, its figures and sheets, and its citations.

import { acting, button, counted, dialog, facts, fill, h, section, toast } from "../dom.js";
import { className, documentName, figureName, imageUrl, link, parseRegion, placed, thumbnail, tile } from "../names.js";
import { about, call, forgetClasses, get } from "../server.js";
import { viewer } from "../viewer.js";

const joined = (items) => items.flatMap((item, n) => (n ? [", ", item] : [item]));

function openSheet(record, sheet) {
  const view = viewer(imageUrl(sheet.image), { alt: `Page ${sheet.page}`, rotation: sheet.rotation });
  view.layer.append(
    ...record.figures
      .filter((figure) => figure.sheet === sheet.iri)
      .map((figure) =>
        h(
          "a.box.clickable",
          { href: link("figure", { name: figure.iri }), style: placed(parseRegion(figure.region)) },
          h("span.tag", null, figureName(figure.label)),
        ),
      ),
  );
  dialog(`${documentName(record)}, page ${sheet.page}`, view);
}

function others(title, list) {
  return (
    list.length > 0 &&
    section(
      `${title} (${list.length})`,
      h(
        "ul.columns",
        null,
        list.map((other) =>
          h(
            "li",
            null,
            other.iri ? h("a", { href: link("document", { name: other.iri }) }, other.number) : other.number,
            " ",
            h("span.quiet", null, other.title),
          ),
        ),
      ),
    )
  );
}

function confirmRemoval(record) {
  const trouble = h("div");
  dialog(
    `Delete ${documentName(record)}?`,
    h("p", null, "Its figures, pictures and corrections are deleted too. You can ingest its files again."),
    trouble,
    button(
      "Delete it",
      acting(trouble, async () => {
        await call("DELETE", "api/document", { parameters: { name: record.iri } });
        forgetClasses();
        toast(`${documentName(record)} is deleted.`);
        location.replace("#search");
      }),
      { class: "danger" },
    ),
  );
}

export async function show(main, parameters, signal) {
  const record = await get("document", { name: parameters.get("name") ?? "" }, signal);
  const codes = (list, filter = "ipc") =>
    joined(list.map((code) => h("a", { href: link("search", { [filter]: code }) }, code)));
  const sheets = record.sheets.filter((sheet) => sheet.image);
  document.title = `${documentName(record)} · kg-pir`;
  fill(
    main,
    h(
      ".page",
      null,
      h(
        "header.heading",
        null,
        h("h1", null, documentName(record), " ", h("span.quiet", null, record.title)),
        record.figures.some((figure) => figure.image) &&
          h("a.button.primary", { href: link("search", { figure: record.iri }) }, "Similar drawings"),
        h("a.button", { href: link("prior-art", { topic: record.iri }) }, "Prior art"),
        h(
          "a.button",
          {
            href: `api/export?${new URLSearchParams({ document: record.iri, format: "turtle" })}`,
            download: `${documentName(record)}.ttl`,
          },
          "Turtle",
        ),
        about.can_write && button("Delete…", () => confirmRemoval(record)),
      ),
      h(
        ".two",
        null,
        facts([
          ["Published", record.issued],
          ["Filed", record.filed],
          ["Priority", record.priority],
          ["Applicants", record.applicants.join("; ")],
          ["Inventors", record.inventors.join("; ")],
          ["IPC", codes(record.ipc)],
          ["CPC", codes(record.cpc)],
          ["Locarno", record.locarno.join(", ")],
          ["Nice", codes(record.nice, "nice")],
          ["Vienna", codes(record.vienna, "vienna")],
          ["File", record.file],
        ]),
        record.abstract && h("p.prose", null, record.abstract),
      ),
      section(
        counted(record.figures.length, "figure"),
        record.figures.length
          ? h(
              ".tiles.large",
              null,
              record.figures.map((figure) =>
                tile(figure, [h("b", null, figureName(figure.label)), " ", className(figure.class)]),
              ),
            )
          : h("p.quiet", null, "Upload the patent's PDF or its drawing sheets to add them."),
      ),
      sheets.length > 0 &&
        section(
          counted(sheets.length, "sheet"),
          h(
            ".tiles",
            null,
            sheets.map((sheet) =>
              button(
                [
                  h("span.picture", null, thumbnail(sheet.image)),
                  h(
                    "span",
                    null,
                    sheets.some((other) => other.file !== sheet.file) ? sheet.file : `Page ${sheet.page}`,
                  ),
                ],
                () => openSheet(record, sheet),
                { class: "tile" },
              ),
            ),
          ),
        ),
      others("Same family", record.relatives),
      others("Cites", record.cites),
      others("Cited by", record.cited_by),
      record.claims && h("details", null, h("summary", null, "Claims"), h("p.prose", null, record.claims)),
    ),
  );
}
