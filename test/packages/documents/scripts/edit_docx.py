import hashlib
import zipfile

from docx import Document
from docx.shared import Pt

draft = Document()
draft.add_heading("Offer for {client}", 1)
table = draft.add_table(rows=2, cols=2, style="Light Grid")
table.cell(1, 1).text = "1 250 €"
draft.save("draft.docx")

document = Document("draft.docx")
for run in document.paragraphs[0].runs:
    run.text = run.text.format(client="Müller & Söhne")
    run.font.size = Pt(18)
document.save("offer.docx")

saved = Document("offer.docx")
print(saved.paragraphs[0].text, saved.tables[0].cell(1, 1).text)
print(hashlib.sha256(zipfile.ZipFile("offer.docx").read("word/document.xml")).hexdigest())
