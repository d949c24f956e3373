import io
import json
import sys

import docx  # pyright: ignore[reportMissingImports]

document = docx.Document()
document.add_heading("Figures")
for value in json.loads(sys.argv[1]):
    document.add_paragraph(str(value))
document.save(io.BytesIO())
print(json.dumps([paragraph.text for paragraph in document.paragraphs]))
