"""Makes the documents that tests serve."""


def pdf(text, link):
    stream = f"BT /F 12 Tf 10 50 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Lang(de)>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        f"/Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI({link})>>>>]>>",
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        "<</Title(A report)>>",
    ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 5 0 R>>\n%%EOF".encode()
