// The SPARQL editor, with the cookbook, and with figures shown as pictures.

import { acting, button, counted, download, field, fill, h, loading, select, sentence, state, table } from "../dom.js";
import { link } from "../names.js";
import { about, call, forgetClasses, get, send } from "../server.js";
import { term } from "../terms.js";

// More rows than this are in the download only.
const SHOWN_ROWS = 1000;
const QUERY = "application/sparql-query";
let loaded, draft;

function loadEditor() {
  return (loaded ??= new Promise((resolve, reject) => {
    const onerror = () => {
      loaded = null;
      reject(new Error("The editor could not be loaded."));
    };
    document.head.prepend(
      h("link", { rel: "stylesheet", href: "static/vendor/yasqe.min.css" }),
      h("script", { src: "static/vendor/yasqe.min.js", onload: resolve, onerror }),
    );
  }).then(() => {
    // Its own completers would ask a public service. These ask the store.
    const terms = (types) => async () => {
      const body = `SELECT DISTINCT ?term { VALUES ?type { ${types} } ?term a ?type FILTER(isIRI(?term)) }`;
      return (await call("POST", "sparql", { body, type: QUERY })).results.bindings.map((row) => row.term.value);
    };
    const own = { bulk: true, autoShow: true, persistenceId: null };
    Yasqe.forkAutocompleter("class", { ...own, name: "own-class", get: terms("owl:Class") }, false);
    Yasqe.forkAutocompleter(
      "property",
      { ...own, name: "own-property", get: terms("owl:ObjectProperty owl:DatatypeProperty") },
      false,
    );
    Yasqe.forkAutocompleter(
      "prefixes",
      {
        ...own,
        name: "own-prefixes",
        get: () => Object.entries(about.prefixes).map(([name, iri]) => `${name}: <${iri}>`),
      },
      false,
    );
  }));
}

async function picturesOf(rows, signal) {
  const iris = new Set(
    rows
      .flatMap(Object.values)
      .filter((cell) => cell.type === "uri")
      .map((cell) => `<${cell.value}>`),
  );
  const body = `SELECT * { VALUES ?figure { ${[...iris].join(" ")} } LATERAL { ?figure pir:image ?image } }`;
  const found = (await call("POST", "sparql", { body, type: QUERY, signal })).results.bindings;
  const shown = found.filter((row) => !iris.has(`<${row.image.value}>`));
  return new Map(shown.map((row) => [row.figure.value, row.image.value]));
}

async function answer(statement, signal) {
  const started = performance.now();
  const reply = await send("POST", "sparql", {
    body: statement,
    type: QUERY,
    accept: "application/sparql-results+json, text/turtle",
    signal,
  });
  const text = await reply.text();
  const isRows = reply.headers.get("Content-Type").includes("json");
  const result = isRows && JSON.parse(text);
  const rows = result.results?.bindings ?? [];
  const summary = h(
    ".tools",
    null,
    h(
      "strong",
      null,
      `${result.results ? counted(rows.length, "row") : "Answered"} in ${Math.round(performance.now() - started)} ms`,
    ),
    rows.length > SHOWN_ROWS && `The first ${SHOWN_ROWS} are shown.`,
    button("Download", () => download(isRows ? "results.json" : "results.ttl", text, "text/plain")),
  );
  const notice = reply.headers.get("KG-PIR-Notice");
  if (!result.results) return [summary, h("pre", null, isRows ? String(result.boolean) : text.slice(0, 200_000))];
  const images = await picturesOf(rows.slice(0, SHOWN_ROWS), signal);
  return [
    summary,
    notice && h("p.notice", null, sentence(notice)),
    rows.length
      ? table(
          result.head.vars,
          rows.slice(0, SHOWN_ROWS).map((row) => result.head.vars.map((name) => term(row[name], images))),
        )
      : state("No rows", "Take patterns away until some come, to find the one that matches nothing."),
  ];
}

export async function show(main, parameters, signal) {
  const [cookbook] = await Promise.all([get("cookbook", null, signal), loadEditor()]);
  const prologue = Object.entries(about.prefixes)
    .map(([name, iri]) => `PREFIX ${name}: <${iri}>\n`)
    .join("");
  const [holder, results] = [
    h(".editor"),
    h("div", null, h("p.quiet", null, "Run the statement with Ctrl+Enter. Esc leaves the editor.")),
  ];
  const attempt = (work) =>
    acting(results, async () => {
      history.replaceState(null, "", link("sparql", { query: editor.getValue() }));
      fill(results, loading("Running"));
      fill(results, await work(editor.getValue()));
    });
  const run = button(
    "Run",
    attempt(async (statement) => {
      if (!/(^|[\s>;])(INSERT|DELETE)\s*(DATA|WHERE|\{)/i.test(statement) && editor.getQueryMode() !== "update")
        return answer(statement, signal);
      if (!confirm("This statement changes the store, and cannot be undone. Run it?")) return "";
      await call("POST", "sparql", { body: statement, type: "application/sparql-update" });
      forgetClasses();
      return h("p", null, "The store is updated.");
    }),
    { class: "primary" },
  );
  const explain = button(
    "Explain",
    attempt(async (body) => {
      const plan = await call("POST", "sparql", { parameters: { explain: true }, body, type: QUERY, signal });
      return [
        table(
          ["Milliseconds", "Step"],
          plan.steps.map((step) => [step.milliseconds, step.step]),
        ),
        h("pre", null, plan.statement),
      ];
    }),
  );
  const recipes = select([["", "choose…"], ...cookbook.map((recipe) => [recipe.statement, recipe.name])], "", {
    onchange: () => recipes.value && editor.setValue(recipes.value),
  });
  fill(main, h(".page", null, h(".tools", null, run, explain, field("Cookbook", recipes)), holder, results));
  const editor = new Yasqe(holder, {
    value:
      parameters.get("query") ??
      draft ??
      `${prologue}SELECT ?figure ?caption WHERE {\n  ?figure a pir:SectionalView ; pir:caption ?caption .\n} LIMIT 20\n`,
    autocompleters: ["variables", "own-class", "own-property", "own-prefixes"],
    // Its grammar knows neither LATERAL nor the store's own prefixes. The server names the line of any error.
    syntaxErrorCheck: false,
    persistenceId: null,
    showQueryButton: false,
    createShareableLink: null,
    consumeShareLink: null,
    editorHeight: "340px",
    screenReaderLabel: "SPARQL statement",
    requestConfig: { endpoint: "sparql" },
  });
  editor.addKeyMap({ "Ctrl-Enter": () => run.click(), "Cmd-Enter": () => run.click() });
  editor.on("change", () => {
    draft = editor.getValue();
  });
}
