"""Small patent files and descriptors, made in code."""

import base64

from PIL import Image

from kg_pir.readers import pdf


def grant(
    number="99000010", kind="B2", title="Valve", captions=("FIG. 1 is a side view of a valve.",), head="", body=""
):
    described = "".join(f"<p>{caption}</p>" for caption in captions)
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE us-patent-grant SYSTEM "us-patent-grant-v45.dtd" [ ]>
<us-patent-grant lang="EN"><us-bibliographic-data-grant>
<publication-reference><document-id><country>US</country><doc-number>{number}</doc-number><kind>{kind}</kind>
<date>20200107</date></document-id></publication-reference>{head}<invention-title>{title}</invention-title>
</us-bibliographic-data-grant>
<description><description-of-drawings>{described}</description-of-drawings>{body}</description></us-patent-grant>
"""


def filed_as(application, *priorities):
    claims = "".join(
        f"<priority-claim><country>DE</country><doc-number>{number}</doc-number><date>20150302</date></priority-claim>"
        for number in priorities
    )
    return (
        f"<application-reference><document-id><country>US</country><doc-number>{application}</doc-number>"
        f"<date>20160301</date></document-id></application-reference><priority-claims>{claims}</priority-claims>"
    )


def page_image(path, number):
    return Image.fromarray(pdf.read_page(path, number).grey)


def ahdh(components, version="v1"):
    return f'"{base64.b64encode(bytes(components)).decode()}"^^pir:ahdh-{version}'


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path
