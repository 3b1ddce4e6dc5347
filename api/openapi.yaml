openapi: 3.1.0
info:
  title: kg-pir
  version: 0.1.0
  description: >
    Search, documents, figures, uploads and curation. A name of a document or a figure is its IRI, or a number in any
    usual spelling with an optional label ("EP 1 000 000 A1:3"). SPARQL is at /sparql, and the Graph Store Protocol at
    /store. Off loopback, every operation needs the token unless the setting public_reads is on. A read replica
    answers 403 to those that always need it, and names the writer. Every reply's X-Request-Id is its id in the log.
paths:
  /api:
    get:
      summary: The server's version, base and search methods
      responses:
        "200":
          description: The facts
          content:
            application/json:
              schema:
                type: object
                required: [version, base, can_write, methods, prefixes]
                properties:
                  version: &text {type: string}
                  base: *text
                  can_write: &flag {type: boolean}
                  methods: &texts {type: array, items: {type: string}}
                  prefixes: {type: object, additionalProperties: *text}
        default: &error {$ref: "#/components/responses/Error"}
  /api/openapi.yaml:
    get:
      summary: This description
      responses:
        "200": {description: The file, content: {application/yaml: {}}}
        default: *error
  /api/cookbook:
    get:
      summary: The named SPARQL queries
      responses:
        "200":
          description: The queries
          content:
            application/json:
              schema:
                type: array
                items: {type: object, required: [name, statement], properties: {name: *text, statement: *text}}
        default: *error
  /api/images:
    post:
      summary: Describe a query image, which is not kept
      parameters:
        - name: as
          in: query
          description: With `sketch`, it is described much sooner, for the methods sketch and strokes alone
          schema: {type: string}
      requestBody: {required: true, content: {"image/*": &binary {schema: {type: string, format: binary}}}}
      responses: &private
        "201":
          description: An IRI to search with
          content:
            application/json:
              schema:
                type: object
                required: [iri, expires_in_seconds]
                properties: {iri: *text, expires_in_seconds: {type: number}}
        default: *error
  /api/search:
    get:
      summary: Find figures
      parameters: &terms
        - {name: terms, in: query, style: form, explode: true, schema: {$ref: "#/components/schemas/Terms"}}
      responses: &found
        "200":
          description: The hits from the best down, and the statement that found them
          content:
            application/json:
              schema:
                type: object
                required: [statement, notices, hits]
                properties:
                  statement: *text
                  notices: *texts
                  hits: {type: array, items: {$ref: "#/components/schemas/Hit"}}
        default: *error
    post:
      summary: Find figures, with the terms kept out of the URL
      requestBody: &form
        content: {application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Terms"}}}
      responses: *found
  /api/facets:
    get:
      summary: Count a search's figures by class, applicant, IPC subclass and year
      parameters: *terms
      responses: &counted
        "200":
          description: The counts, over the best 200 of a search by example or the first 1,000 of another
          content:
            application/json:
              schema:
                type: object
                required: [counted, complete, category, applicant, ipc, year]
                properties: {counted: &whole {type: integer}, complete: *flag}
                additionalProperties:
                  type: array
                  items: {type: object, required: [value, figures], properties: {value: *text, figures: *whole}}
        default: *error
    post:
      summary: The same, with the terms kept out of the URL
      requestBody: *form
      responses: *counted
  /api/topics:
    post:
      summary: Make a topic for a prior-art search of a patent file or of text, which is not kept
      parameters: [{name: name, in: query, schema: *text, description: "The file's name. With none, the body is text."}]
      requestBody: {required: true, content: {application/octet-stream: *binary, text/plain: {schema: *text}}}
      responses: *private
  /api/prior-art:
    get:
      summary: The prior-art candidates for a topic; the best 200 have their evidence
      parameters: [{name: terms, in: query, style: form, explode: true, schema: &question {$ref: "#/components/schemas/Question"}}]
      responses: &candidates
        "200":
          description: From the best down
          content:
            application/json:
              schema:
                type: object
                required: [statement, notices, hits]
                properties:
                  statement: *text
                  notices: *texts
                  hits:
                    type: array
                    items:
                      $ref: "#/components/schemas/Candidate"
                      required: [terms, passage, field, words, code, image, figures]
                      properties:
                        terms: *texts
                        passage: &maybe {type: [string, "null"]}
                        words: *texts
                        figures: {type: array, items: {type: object, required: [likeness, ours, theirs]}}
        default: *error
    post:
      summary: The same, with the terms kept out of the URL
      requestBody: {content: {application/x-www-form-urlencoded: {schema: *question}}}
      responses: *candidates
  /api/prior-art/map:
    get:
      summary: The best 1,000 candidates by their first two principal components, in clusters; the topic's is cluster 0
      parameters: [{name: terms, in: query, style: form, explode: true, schema: &mapped {$ref: "#/components/schemas/MapQuestion"}}]
      responses: &map
        "200":
          description: The map
          content:
            application/json:
              schema:
                type: object
                required: [topic, points, clusters, proposed, heights, explained]
                properties:
                  points:
                    type: array
                    items: {$ref: "#/components/schemas/Candidate", required: [x, y, cluster, correlation, documents, image]}
                  clusters: {type: array, items: {type: object, required: [name, patents]}}
                  proposed: *whole
                  heights: {type: array, items: {type: number}, description: "Of the splits into 2, 3, ... clusters"}
        default: *error
    post:
      summary: The same, with the terms kept out of the URL
      requestBody: {content: {application/x-www-form-urlencoded: {schema: *mapped}}}
      responses: *map
  /api/documents:
    get:
      summary: List documents in the order of their IRIs
      parameters:
        - &limit {name: limit, in: query, schema: &count {type: integer, minimum: 0, maximum: 999999999}}
        - {name: offset, in: query, schema: *count}
      responses:
        "200":
          description: 100 by default
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/DocumentSummary"}}}}
        default: *error
  /api/document:
    parameters: [&name {name: name, in: query, required: true, schema: *text}]
    get:
      summary: A document, with its figures, sheets and citations
      responses:
        "200": {description: The document, content: {application/json: {schema: {$ref: "#/components/schemas/Document"}}}}
        default: *error
    delete:
      summary: Delete a document, with its figures, pictures and corrections
      security: &token [{token: []}]
      responses: &done {"204": {description: Done}, default: *error}
  /api/figure:
    get:
      summary: A figure, with its parts and the paragraphs that discuss it
      parameters: [*name]
      responses:
        "200": {description: The figure, content: {application/json: {schema: {$ref: "#/components/schemas/Figure"}}}}
        default: *error
  /api/flowchart:
    get:
      summary: The flowchart that was read in a figure, as text
      parameters:
        - {name: figure, in: query, required: true, schema: *text}
        - {name: format, in: query, schema: {enum: [mermaid, dot, clef-ip], default: mermaid}}
      responses:
        "200": {description: The chart, content: {text/plain: {}}}
        default: *error
  /api/depiction:
    get:
      summary: A molecule, drawn. It needs the extra chemistry.
      parameters:
        - {name: smiles, in: query, required: true, schema: *text}
      responses:
        "200": {description: The picture, content: {image/svg+xml: {}}}
        default: *error
  /api/mentions:
    get:
      summary: The first five paragraphs of the description that hold a numeral of a figure
      parameters:
        - {name: figure, in: query, required: true, schema: *text}
        - {name: numeral, in: query, required: true, schema: *text}
      responses:
        "200":
          description: The paragraphs
          content:
            application/json:
              schema:
                type: array
                items: {type: object, required: [position, text], properties: {position: *whole, text: *text}}
        default: *error
  /api/export:
    get:
      summary: The store, a graph or a document as RDF
      parameters:
        - {name: format, in: query, schema: {enum: [nquads, trig, turtle, ntriples, rdfxml, jsonld], default: nquads}}
        - {name: graph, in: query, schema: *text, description: "An IRI, or empty for the default graph"}
        - {name: document, in: query, schema: *text}
        - {name: images, in: query, schema: *flag}
        - {name: terms, in: query, schema: {enum: [pir, patexpert], default: pir}}
      responses:
        "200": {description: "RDF or, with images, a ZIP file", content: {"*/*": {}}}
        default: *error
  /api/classes:
    get:
      summary: The classes of figures, each after its parent
      parameters: [{name: language, in: query, schema: {type: string, default: en}}]
      responses:
        "200":
          description: The tree
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Class"}}}}
        default: *error
  /api/explanation:
    get:
      summary: Why a figure has its class
      parameters: [{name: figure, in: query, required: true, schema: *text}]
      responses:
        "200":
          description: The evidence
          content:
            application/json:
              schema:
                type: object
                required: [figure, class, reason, caption, machine, cue, looks]
                properties:
                  figure: *text
                  class: *maybe
                  reason: *text
                  caption: *maybe
                  machine: {type: object, required: [class, confidence, reason]}
                  cue: {type: [object, "null"], required: [class, words, confidence]}
                  looks: {type: array, items: {type: object, required: [class, probability]}}
        default: *error
  /api/suggestions:
    get:
      summary: Frequent caption phrases that no class covers
      parameters: [*limit]
      responses:
        "200":
          description: 25 by default
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [phrase, figures, documents, caption]
                  properties: {phrase: *text, figures: *whole, documents: *whole, caption: *text}
        default: *error
  /api/review:
    get:
      summary: The figures whose class or label is least certain
      parameters: [*limit]
      responses:
        "200":
          description: 50 by default
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [iri, number, label, class, caption, image, confidence, doubt]
                  properties: {iri: *text, confidence: {type: number}, doubt: {enum: [class, label]}}
        default: *error
  /api/extensions:
    get:
      summary: The extensions of the ontology
      responses:
        "200":
          description: Each with its size
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [name, classes, concepts, statements]
                  properties: {name: *text, classes: *whole, concepts: *whole, statements: *whole}
        default: *error
  /api/extension:
    parameters: [*name, {name: dry_run, in: query, schema: *flag}]
    put:
      summary: Add or replace an extension, and reclassify
      security: *token
      requestBody:
        required: true
        description: Turtle, or an ontology as Protégé saves it
        content: {text/turtle: {schema: *text}, application/octet-stream: *binary}
      responses: &moved
        "200":
          description: The figures that moved, or would
          content:
            application/json:
              schema:
                type: object
                required: [name, moves, figures_with_concepts]
                properties:
                  name: *text
                  figures_with_concepts: {type: [integer, "null"]}
                  moves:
                    type: array
                    items:
                      type: object
                      required: [figure, old, new, reason]
                      properties: {figure: *text, old: *maybe, new: *maybe, reason: *text}
        default: *error
    delete:
      summary: Remove an extension, and reclassify
      security: *token
      responses: *moved
  /api/corrections:
    get:
      summary: The corrections, the newest first
      parameters: [{name: figure, in: query, schema: *text}, *limit]
      responses:
        "200":
          description: 1,000 by default
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [iri, kind, author, time, undone, figure, value, replaced]
                  properties: {iri: *text, kind: *text, author: *text, time: *text, undone: *maybe, figure: *text}
        default: *error
    post:
      summary: Correct a figure
      security: *token
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [figure, kind, values]
              additionalProperties: false
              properties:
                figure: *text
                kind: {enum: [class, label, caption, rotation, region, split, merge]}
                values:
                  type: array
                  items: {type: [string, integer]}
                  description: One value; for a split, "[LABEL=]x,y,w,h" for each piece; for a merge, the other figures
                author: *maybe
      responses:
        "201":
          description: The correction, and the figure's IRI after it
          content:
            application/json:
              schema: {type: object, required: [correction, figure], properties: {correction: *text, figure: *text}}
        default: *error
  /api/undo:
    post:
      summary: Take a correction back
      security: *token
      parameters: [{name: correction, in: query, required: true, schema: *text}, {name: author, in: query, schema: *text}]
      responses: *done
  /api/validation:
    post:
      summary: Check the store against the SHACL shapes
      security: *token
      responses:
        "200":
          description: The violations
          content:
            application/json:
              schema: {type: array, items: {type: object, required: [subject, property, value, message]}}
        default: *error
  /api/jobs:
    get:
      summary: The jobs that the server remembers
      security: *token
      responses:
        "200":
          description: The oldest first
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Job"}}}}
        default: *error
    post:
      summary: Upload files to ingest
      security: *token
      parameters:
        - {name: name, in: query, schema: *text, description: "The file's name, where the body is one file"}
        - {name: as, in: query, schema: {enum: [patents, figures, trademarks], default: patents}}
      requestBody:
        required: true
        content:
          application/octet-stream: *binary
          multipart/form-data:
            schema: {type: object, properties: {files: {type: array, items: {type: string, format: binary}}}}
      responses: &accepted
        "202": &job {description: The job, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: *error
  /api/jobs/{id}:
    get:
      summary: A job's progress and, once it is done, its result
      security: *token
      parameters: [{name: id, in: path, required: true, schema: *text}]
      responses: {"200": *job, default: *error}
  /api/reindex:
    post:
      summary: Add or upgrade descriptors from the stored images
      security: *token
      responses: *accepted
  /api/session:
    post:
      summary: Exchange the code of a workbench link for the token
      requestBody: {content: {text/plain: {schema: *text}}}
      responses:
        "200":
          description: The token
          content: {application/json: {schema: {type: object, required: [token], properties: {token: *text}}}}
        default: *error
  /api/tasks:
    post:
      summary: Used by kg-pir's own client; its form may change
      security: *token
      requestBody: &opaque {content: {application/json: {schema: {type: object}}}}
      responses: {"200": {description: The result, content: {application/json: {}}}, default: *error}
  /api/readings:
    post:
      summary: Used by kg-pir's own ingest; its form may change
      security: *token
      requestBody: *opaque
      responses: *done
  /health/live:
    get:
      summary: Whether the server answers at all; it needs no token
      responses:
        "200":
          description: It does
          content: {application/json: {schema: {type: object, required: [status], properties: {status: {const: live}}}}}
        default: *error
  /health/ready:
    get:
      summary: Whether a worker has opened the store; it needs no token
      responses:
        "200":
          description: One has; otherwise the status is 503
          content:
            application/json:
              schema:
                type: object
                required: [status, role, generation]
                properties: {status: {const: ready}, role: {enum: [writer, replica]}, generation: *whole}
        default: *error
  /metrics:
    get:
      summary: Counts and latencies of requests, killed workers, and the store's generation and size
      responses:
        "200": {description: "In Prometheus's text format", content: {text/plain: {schema: *text}}}
        default: *error
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: The file `token` in the store's folder}
  responses:
    Error:
      description: 400 bad input, 401 no token, 403 refused, 404 unknown, 413 too large, 503 past a limit
      content:
        application/json:
          schema: {type: object, required: [error, kind], properties: {error: *text, kind: *text}}
  schemas:
    Terms:
      type: object
      additionalProperties: false
      properties:
        figure: {type: array, items: *text, description: "Examples: figures, documents or query images"}
        like: {type: array, items: *text, description: "Further examples, whose documents stay among the hits"}
        unlike: *texts
        region: {type: string, description: "A detail of the first example, as x,y,w,h in percentages"}
        method: *text
        own_document: *flag
        text: *text
        part: *text
        concept: *text
        category: *text
        document: *text
        applicant: *text
        step: {type: array, items: *text, description: "Words in a flowchart's steps, each some time after the last"}
        substructure: {type: string, description: SMILES or SMARTS}
        molecule: {type: string, description: "SMILES or InChI, by Tanimoto similarity to which the hits are ranked"}
        ipc: *text
        nice: *text
        vienna: *text
        filed_after: *text
        filed_before: *text
        after: *text
        before: *text
        limit: {type: integer, minimum: 1, maximum: 100000, default: 25}
    Question:
      type: object
      required: [topic]
      properties:
        topic: {type: string, description: "A document, or an IRI from /api/topics"}
        date: {type: string, description: "In place of the topic's filing and priority dates"}
        published: {type: boolean, description: Keep only what was published before the priority date}
        limit: {type: integer, minimum: 1}
    MapQuestion:
      $ref: "#/components/schemas/Question"
      properties:
        fields: {enum: [both, titles, abstracts]}
        clusters: {type: integer, minimum: 0, description: 0 is as proposed}
        narrow: {type: array, items: *whole, description: "For each narrowing to the topic's cluster, its number of clusters"}
    Candidate:
      type: object
      required: [document, number, score, status, issued, title, family]
      properties:
        document: *text
        number: *maybe
        score: {type: number}
        status: {enum: [published before, filed before, later, unknown]}
        issued: *maybe
        title: *maybe
        family: *maybe
    Hit:
      type: object
      required: [figure, number, label, class, score, caption, image, match, turn, document, title, issued, family, file,
        identifier, smiles, same_as, words]
      additionalProperties: *maybe
      properties:
        figure: *text
        score: {type: [number, "null"]}
        match: {type: [string, "null"], description: "Where the example lies in the picture, as pct:x,y,w,h"}
        turn: {type: [integer, "null"], description: "The example's clockwise turn there, in degrees"}
        same_as: {type: [string, "null"], description: A better hit that is nearly the same drawing}
        words: {type: array, items: *text, description: The words of the caption that matched}
    DocumentSummary:
      type: object
      required: [iri, number, identifier, title, file, issued, filed, priority, family]
      properties: {iri: *text, number: *maybe, title: *maybe, file: *maybe, issued: *maybe, filed: *maybe,
        priority: *maybe, family: *maybe}
    FigureSummary:
      type: object
      required: [iri, label, class, confidence, caption, image, sheet, region]
      properties: {iri: *text, label: *maybe, class: *maybe, confidence: {type: [number, "null"]}, caption: *maybe,
        image: *maybe, region: *maybe}
    Sheet:
      type: object
      required: [iri, page, rotation, image, file]
      properties: {iri: *text, page: *whole, rotation: {enum: [0, 90, 180, 270]}, image: *maybe, file: *maybe}
    Document:
      allOf:
        - $ref: "#/components/schemas/DocumentSummary"
        - required: [abstract, claims, applicants, inventors, ipc, cpc, locarno, nice, vienna, figures, sheets, cites,
            cited_by, relatives]
          properties:
            abstract: *maybe
            claims: *maybe
            applicants: *texts
            inventors: *texts
            ipc: *texts
            cpc: *texts
            locarno: *texts
            nice: *texts
            vienna: *texts
            figures: &figures {type: array, items: {$ref: "#/components/schemas/FigureSummary"}}
            sheets: {type: array, items: {$ref: "#/components/schemas/Sheet"}}
            cites: &others
              type: array
              description: The IRI is null where the store lacks the document
              items: {type: object, required: [iri, number, title], properties: {iri: *maybe, number: *text, title: *maybe}}
            cited_by: *others
            relatives: *others
    Figure:
      allOf:
        - $ref: "#/components/schemas/FigureSummary"
        - required: [viewpoint, depicts, subject, words, rotation, is_prior_art, cue, concepts, document, parts,
            paragraphs, refers_to, nodes, edges, structure, molecules, strokes]
          properties:
            rotation: {enum: [0, 90, 180, 270]}
            is_prior_art: *flag
            concepts: *texts
            document: {oneOf: [{$ref: "#/components/schemas/DocumentSummary"}, {type: "null"}]}
            sheet: {oneOf: [{$ref: "#/components/schemas/Sheet"}, {type: "null"}]}
            parts: {type: array, items: {type: object, required: [iri, numeral, name, regions]}}
            paragraphs: {type: array, items: {type: object, required: [iri, position, text]}}
            refers_to: *figures
            nodes: {type: array, items: {type: object, required: [iri, shape, text, numeral, place]}}
            edges:
              type: array
              description: The source and the target are positions among the nodes, from 0
              items: {type: object, required: [source, target, text, directed]}
            structure: {enum: [read, unreadable, pending, null]}
            molecules:
              type: array
              items: {type: object, required: [iri, smiles, inchi, inchi_key, confidence, r_groups]}
            strokes: {type: array, items: {type: object, required: [iri, type, points, line, circle, polygon]}}
    Class:
      type: object
      required: [iri, name, label, definition, parent, depth, figures, cues, samples]
      properties:
        iri: *text
        name: *text
        label: *text
        definition: *maybe
        parent: *maybe
        depth: *whole
        figures: *whole
        cues: *texts
        samples: {type: array, items: {type: object, required: [iri, image]}}
    Job:
      type: object
      required: [id, state, progress, file, result, error]
      properties:
        id: *text
        state: {enum: [waiting, running, done, failed]}
        progress: {type: number, minimum: 0, maximum: 1}
        file: *text
        error: *maybe
        result:
          oneOf:
            - type: "null"
            - type: array
              items:
                type: object
                required: [path, status, number, documents, sheets, figures, problems]
                properties: {status: {enum: [read, unchanged, partly read, refused, ignored]}, problems: *texts}
            - {type: object, required: [described, recognised, reclassified, problems]}
