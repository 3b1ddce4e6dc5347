// Where an IRI leads: to the page of a document, a figure or a class, or else to a list of what the store says of it.

import { fill, h, state, table } from "../dom.js";
import { link } from "../names.js";
import { about, call } from "../server.js";
import { term } from "../terms.js";

export async function show(main, parameters, signal) {
  const name = parameters.get("name") ?? "";
  if (!/^[a-z][^\s<>"{}|\\^`]*$/i.test(name)) throw new Error(`${name} is not an IRI.`);
  const body = `SELECT * { { <${name}> ?p ?o } UNION { ?s ?p <${name}> } } LIMIT 500`;
  const rows = (await call("POST", "sparql", { body, type: "application/sparql-query", signal })).results.bindings;
  const { pir, rdf, rdfs, owl } = about.prefixes;
  const value = (property, wanted) =>
    rows.find((row) => row.p.value === property && row.o && (!wanted || row.o.value === wanted))?.o.value;
  if (value(`${rdf}type`, `${pir}Document`)) return location.replace(link("document", { name }));
  if (value(`${rdf}type`, `${pir}Figure`)) return location.replace(link("figure", { name }));
  if (value(`${rdfs}subClassOf`) && name !== `${pir}Correction`)
    return location.replace(link("curate", { class: name }));
  const meant = value(`${owl}sameAs`);
  if (meant?.startsWith(about.base) && !value(`${rdf}type`)) return location.replace(link("resource", { name: meant }));
  fill(
    main,
    h(
      ".page",
      null,
      h("h1", null, name),
      rows.length
        ? table(
            ["Subject", "Property", "Value"],
            rows.map((row) => [row.s ? term(row.s) : "this", term(row.p), row.o ? term(row.o) : "this"]),
          )
        : state("The store says nothing of this", "Check the address, or ", h("a", { href: "#search" }, "search"), "."),
    ),
  );
}
