"""Past a limit comes a refusal that names it. Every process here has a cap on its memory and its processor time."""

import gzip
import http.client
import io
import json
import resource
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil
import pytest
from conftest import KG_PIR, serving
from fixtures import grant, write
from PIL import Image, ImageDraw
from reportlab.pdfgen.canvas import Canvas

from kg_pir import KgPirError, RemoteStore
from kg_pir.readers import archives, fulltext, image, inputs, pdf
from kg_pir.readers.limits import LARGEST_FILE, LARGEST_PAGED_FILE, MOST_MEMBERS, MOST_PAGES, check_rdf_file

CAPS = {resource.RLIMIT_DATA: 1500 << 20, resource.RLIMIT_CPU: 30}
ENDLESS = "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
LOWERED = {"result_megabytes": 2, "statement_megabytes": 1, "upload_megabytes": 8, "image_megabytes": 2}
OPTIONS = [f"--set={name}={value}" for name, value in LOWERED.items()]
OPTIONS += ["--set=archive_expansion=10", "--set=document_megabytes=5", "--set=descriptors=ahdh"]
STATEMENTS = {
    "statement_megabytes": "ASK {} #" + "x" * (21 << 20),
    "limit of 100 deep": "ASK { " + "<< " * 5000 + "?s ?p ?o" + " >> ?p ?o" * 5000 + " }",
    "limit of 5,000 operators": "ASK { FILTER(1" + "+1" * 100_000 + ") }",
    "result_megabytes": ENDLESS,
}


def capped(*command, stdin=None):
    def cap():
        for kind, most in CAPS.items():
            resource.setrlimit(kind, (most, most))

    return subprocess.run(command, input=stdin, capture_output=True, text=True, preexec_fn=cap, timeout=300)


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return out.getvalue()


def tarred(*members):
    """A member is a name with its text, or with a type and the name that it links to."""
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as tar:
        for name, *content in members:
            member, data = tarfile.TarInfo(name), content[0].encode() if len(content) == 1 else b""
            member.size, (member.type, member.linkname) = len(data), (tarfile.REGTYPE, "") if data else content
            tar.addfile(member, io.BytesIO(data))
    return out.getvalue()


def png_claiming(side):
    Image.new("1", (8, 8)).save(out := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + out.getvalue()[24:29]
    return out.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + out.getvalue()[33:]


def pdf_of(pages, page=b""):
    """PDFium makes the table of objects itself."""
    kids = b"3 0 R " * pages
    return (
        b"%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count %d/Kids[%s]>> endobj\n"
        b"3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>>> >> "
        b"endobj\n4 0 obj <</Length 5>> stream\n/I Do\nendstream endobj\n%s\ntrailer <</Root 1 0 R>>"
    ) % (pages, kids, page)


def too_much():
    """Files by name, each with the words that its refusal must hold."""
    nested = zipped(("a.xml", grant()))
    for _ in range(4):
        nested = zipped(("in.zip", nested))
    zeros = gzip.compress(bytes(1 << 20))
    crowd = b"PK\x06\x06" + bytes(28) + struct.pack("<Q", MOST_MEMBERS + 1)
    picture = b"5 0 obj <</Subtype/Image/Width 60000/Height 60000/BitsPerComponent 1/ColorSpace/DeviceGray/Length 1>>"
    return {
        "poster.png": (png_claiming(60_000), "limit of 600,000,000 pixels"),
        "poster.pdf": (pdf_of(1, picture + b" stream\n0\nendstream endobj"), "limit of 600,000,000 pixels"),
        "long.pdf": (pdf_of(MOST_PAGES + 1), "limit of 20,000 pages"),
        "zeros.gz": (zeros * 1000, "archive_expansion"),
        "nested.zip": (nested, "limit of 4 deep"),
        "crowd.zip": (b"PK\x03\x04" + crowd.ljust(98, b"\0"), "limit of 1,000,000 members"),
        "folders.zip": (zipped(("a/" * 1500 + "a.xml", grant())), "limit of 64 deep"),
        "deep.xml": (grant(body="<p>" * 50_000 + "</p>" * 50_000).encode(), "limit of 256 deep"),
    }


@pytest.fixture(scope="module")
def inbox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inbox")
    for name, (content, _) in too_much().items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served") / "store", *OPTIONS) as running:
        top = psutil.Process(running.process.pid)
        for process in (top, *top.children()):
            for kind, most in CAPS.items():
                process.rlimit(kind, (most, most))
        yield running


def check_refusals(lines, files, more=()):
    known = too_much()
    wanted = {file.name: known[file.name][1] for file in files} | dict(more)
    assert len(lines) == len(wanted), lines
    for name, words in wanted.items():
        assert any(name in line and words in line.partition(": refused: ")[2] for line in lines), (name, lines)


def test_the_command_line_refuses_each_file_past_a_limit(inbox, tmp_path):
    sparse = {"huge.pdf": (b"%PDF-", LARGEST_PAGED_FILE), "huge.xml": (b"<a>", LARGEST_FILE), "one.xml": (b"<a>", 9e6)}
    for name, (head, size) in sparse.items():
        with (tmp_path / name).open("wb") as file:
            file.write(head)
            file.truncate(int(size) + 1)
    files = [inbox, *(tmp_path / name for name in sparse)]
    done = capped(KG_PIR, "ingest", *files, "--store", tmp_path / "store", "--jobs=1", *OPTIONS)
    assert done.returncode == 3
    more = {"huge.pdf": "limit of 4 GB", "huge.xml": "limit of 200 GB", "one.xml": "document_megabytes"}
    check_refusals([line for line in done.stderr.splitlines() if ": refused: " in line], inbox.iterdir(), more)


def test_an_upload_is_refused_alike(inbox, server):
    files = [path for path in inbox.iterdir() if path.suffix != ".pdf"]
    check_refusals(list(map(str, RemoteStore(server.url, server.token).ingest(files))), files)


@pytest.mark.parametrize("words", STATEMENTS)
def test_a_statement_past_a_limit_is_refused_by_every_way_in(server, words):
    done = capped(KG_PIR, "query", "-", "--store", server.store, *OPTIONS, stdin=STATEMENTS[words])
    assert (done.returncode, done.stdout, words in done.stderr) == (1, "", True), done.stderr
    with pytest.raises(KgPirError, match=words):
        RemoteStore(server.url).query(STATEMENTS[words])


def test_python_gets_the_same_refusals(server):
    program = f"""if True:
        import json, sys, kg_pir
        with kg_pir.Store(sys.argv[1], **{LOWERED}) as store:
            for words, statement in json.load(sys.stdin).items():
                try:
                    store.query(statement)
                except kg_pir.KgPirError as error:
                    print(words in str(error))"""
    done = capped(sys.executable, "-c", program, server.store, stdin=json.dumps(STATEMENTS))
    assert done.stdout.split() == ["True"] * len(STATEMENTS), done.stderr


def test_long_flat_statements_are_answered(server):
    values, paths = " ".join(str(-n) for n in range(1, 9001)), "<urn:a> <urn:b>/<urn:c> [] . " * 3
    unions = " ".join(f"BIND(1 + {n} AS ?v{n}) FILTER(1 || {'1 || ' * 99} 1)" for n in range(60))
    statement = f"SELECT (COUNT(*) AS ?n) {{ VALUES ?x {{ {values} }} OPTIONAL {{ {paths} {unions} }} }}"
    assert server.query(statement).rows == [{"n": "9000"}]


def test_a_request_that_is_too_large_is_refused_with_its_setting(server):
    part = '--b\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n\r\n'
    for path, body, media_type, words in (
        ("/api/jobs?name=a.pdf", bytes(40 << 20), "application/pdf", "upload_megabytes"),
        ("/api/jobs", part * 10_001 + "--b--", "multipart/form-data; boundary=b", "10,000 files"),
        ("/api/images", bytes(3 << 20), "image/png", "image_megabytes"),
        ("/api/search", "text=" + "a" * (2 << 20), "application/x-www-form-urlencoded", "statement_megabytes"),
    ):
        reply = server.call(path, body, media_type, write=True)
        assert (reply.status, words in json.loads(reply.body)["error"]) == (413, True), reply.text
    reply = server.call("/sparql?" + urlencode({"query": "ASK {}" + " " * 300_000}))
    assert (reply.status, "256 KB" in reply.text) == (431, True)


@pytest.mark.parametrize("expect", [{}, {"Expect": "100-continue"}])
def test_the_refusal_does_not_wait_for_the_body(server, expect):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.request("POST", "/store", headers={"Content-Length": str(1 << 40), **expect})
    assert b"upload_megabytes" in connection.getresponse().read()
    connection.close()


def test_an_a0_sheet_at_600_dpi_is_read(tmp_path):
    width, height = 19_866, 28_087
    rows = (b"\0" + bytes([255] * (width // 8 + 1)), b"\0" + bytes(width // 8 + 1))
    packer = zlib.compressobj(1)
    data = b"".join(packer.compress(rows[y < height // 4]) for y in range(height)) + packer.flush()
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0), b"IDAT" + data, b"IEND")
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    (path := tmp_path / "a0.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    program = "import sys, kg_pir.readers.image as i; print(i.read_page(open(sys.argv[1], 'rb'), 1).grey.mean())"
    assert float(capped(sys.executable, "-c", program, path).stdout) == pytest.approx(0.75 * 255, abs=0.1)


@pytest.mark.parametrize("mode", ["1", "P", "RGB", "LA", "I;16"])
def test_a_shrunk_image_shows_the_same(tmp_path, monkeypatch, mode):
    ImageDraw.Draw(drawing := Image.new("L", (400, 600), 255)).rectangle((40, 80, 199, 519), 0)
    (exif := Image.Exif())[0x0112] = 6
    drawing.convert(mode).save(path := tmp_path / "a.png", exif=exif)
    whole = image.read_page(path, 1).grey
    monkeypatch.setattr(image, "SHRUNK_SIDE", 150)
    assert whole.shape == (400, 600) and np.array_equal(image.read_page(path, 1).grey, whole[::4, ::4])


def test_a_pdf_that_changes_is_opened_again(tmp_path):
    for word in ("old", "newer"):
        canvas = Canvas(str(path := tmp_path / "a.pdf"))
        canvas.drawString(99, 99, word)
        canvas.save()
        assert [line.text for line in pdf.read_page(path, 1).words] == [word]


def test_entities_are_not_expanded_and_a_huge_text_hides_nothing(tmp_path):
    secret = write(tmp_path / "secret.txt", "hidden")
    laughs = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    declared = f'[ <!ENTITY e0 "ha">{laughs}<!ENTITY file SYSTEM "{secret.as_uri()}"> ]'
    text = grant(title="&e11; &file;", body=f"<p>{'x' * 10_000_001}</p><p>The end.</p>").replace("[ ]", declared)
    (document,) = fulltext.read_block(text.encode())
    assert (document.titles[0].value, document.description[-1]) == ("&e11; &file;", "The end.")


def test_entities_of_rdf_may_name_namespaces_and_no_more(tmp_path):
    usual = "<!DOCTYPE RDF [ <!ENTITY e0 \"http://example.org/\">\n<!ENTITY  own '&e0;own#' >"
    check_rdf_file(write(tmp_path / "a.rdf", usual), "application/rdf+xml")
    laughs = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    with pytest.raises(KgPirError, match="limit of 1,000 bytes"):
        check_rdf_file(write(tmp_path / "a.rdf", usual + laughs), "application/rdf+xml")


def test_malformed_requests_are_no_faults_of_the_server(server):
    assert server.call("/api/tasks", '{"a":' + "[" * 200_000, "application/json").status == 400
    assert server.call("/store?default&base=%20", "<a> <b> 1 .", "text/turtle", write=True).status == 400
    assert server.call("/api/jobs", Authorization="Basic \xff").status == 401


def walked(path):
    """What became of each file below the path: its text, or its problem."""
    return {
        found.shown.removeprefix(str(path)): found.problem or (found.kind and found.path.read_text())
        for found in inputs.Walk(200, path / "store")(path)
    }


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("pack", [zipped, tarred])
def test_members_stay_inside_and_none_is_lost(tmp_path, monkeypatch, pack):
    (scratch := tmp_path / "a" / "b" / "scratch").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    names = ["a.xml", "a.xml", "../../../a.xml", f"{tmp_path}/b.xml", "..\\..\\c.xml", "a.xml/d.xml", "e" * 300]
    (path := tmp_path / "misnamed.pdf").write_bytes(pack(*((name, f"<n{n}/>") for n, name in enumerate(names))))
    found = walked(path)
    assert [found.pop(f"/{name}") for name in ("a.xml", "a (2).xml", "a (3).xml")] == ["<n0/>", "<n1/>", "<n2/>"]
    assert [found.pop(f"{tmp_path}/b.xml"), found.pop("/c.xml")] == ["<n3/>", "<n4/>"]
    assert len(found) == 2 and all("cannot be unpacked" in problem for problem in found.values())
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


def test_links_in_an_archive_reach_only_its_members(tmp_path):
    outside = write(tmp_path / "outside.xml", "<outside/>")
    links = [("soft.xml", tarfile.SYMTYPE, "in/a.xml"), ("hard.xml", tarfile.LNKTYPE, "in/a.xml")]
    links += [("out.xml", tarfile.SYMTYPE, str(outside)), ("door", tarfile.SYMTYPE, str(tmp_path))]
    (path := tmp_path / "a.tar").write_bytes(tarred(*links, ("in/a.xml", "<a/>"), ("door/b.xml", "<b/>")))
    found = walked(path)
    assert [found.pop(f"/{name}.xml") for name in ("soft", "hard", "in/a", "door/b")] == ["<a/>"] * 3 + ["<b/>"]
    assert len(found) == 2 and all("not in the archive" in problem for problem in found.values())
    assert not (tmp_path / "b.xml").exists()


def test_links_in_a_folder_are_followed_or_reported(tmp_path):
    folder, outside = write(tmp_path / "in" / "a.xml", "<a/>").parent, write(tmp_path / "out" / "b.xml", "<b/>")
    for name, target in (("b.xml", outside), ("loop", folder), ("far", outside.parent), ("c.xml", "absent")):
        (folder / name).symlink_to(target)
    found = walked(folder)
    assert "link to a folder" in found.pop("/far") and "no such file" in found.pop("/c.xml")
    assert found == {"/a.xml": "<a/>", "/b.xml": "<b/>"}


def test_a_damaged_archive_is_never_taken_for_a_short_one(tmp_path):
    members, path = [("a.xml", "<a/>"), ("b.xml", "<b/>")], tmp_path / "archive"
    tar, packed = tarred(*members), zipped(*members, method=zipfile.ZIP_STORED)
    whole = [tar[:1024], tar[:1100], tar[:1538], tar[:1030] + b"?" + tar[1031:], gzip.compress(tar)[:-9], packed[:-30]]
    for content, words in [*((cut, "damaged archive") for cut in whole), (zipped(), "empty archive")]:
        path.write_bytes(content)
        assert words in walked(path)[""]
    locked = bytearray(packed)
    locked[packed.index(b"PK\x01\x02") + 8] |= 1
    frameless = zipped(*members, method=zipfile.ZIP_ZSTANDARD).replace(b"\x28\xb5\x2f\xfd", b"????", 1)
    for content, words in ((locked, "encrypted"), (packed.replace(b"<a/>", b"<?/>"), "CRC"), (frameless, "unpacked")):
        path.write_bytes(content)
        found = walked(path)
        assert words in found["/a.xml"] and found["/b.xml"] == "<b/>"


def test_inner_archives_share_the_room_and_members_are_counted(tmp_path, monkeypatch):
    inner = zipped(("a.xml", b"<a/>" + b" " * 600_000))
    (path := tmp_path / "a.zip").write_bytes(zipped(("1.zip", inner), ("2.zip", inner)))
    assert ["archive_expansion" in (found.problem or "") for found in inputs.Walk(1, tmp_path)(path)] == [False, True]
    monkeypatch.setattr(archives, "MOST_MEMBERS", 2)
    path.write_bytes(tarred(*[("a.xml", "<a/>")] * 3))
    assert "limit of 2 members" in walked(path)[""]


def test_a_walk_lists_each_folder_a_fixed_number_of_times(tmp_path, monkeypatch):
    folder, listed, visible = tmp_path, [], inputs._visible
    for _ in range(30):
        folder /= "m"
        for name in ("a", "z"):
            write(folder / f"{name}.png", "GIF8")
    monkeypatch.setattr(inputs, "_visible", lambda folder: listed.append(Path(folder)) or visible(folder))
    assert len(walked(tmp_path)) == 60 and max(map(listed.count, listed)) <= 4


def test_entities_within_entities_are_refused_on_import_and_in_an_extension(store, tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(6))
    (file := tmp_path / "nested.rdf").write_text(
        f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e0 "text">{entities}]>'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="urn:a"><rdf:value>&e6;</rdf:value></rdf:Description></rdf:RDF>'
    )
    for load in (store.import_rdf, store.add_extension):
        with pytest.raises(KgPirError, match="entity in it expands"):
            load(file)
