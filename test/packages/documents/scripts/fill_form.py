from pypdf import PdfReader, PdfWriter
from reportlab.pdfgen.canvas import Canvas

canvas = Canvas("form.pdf")
canvas.drawString(72, 750, "Application")
canvas.acroForm.textfield(name="name", x=72, y=700)
canvas.acroForm.checkbox(name="agreed", x=72, y=650)
canvas.save()

writer = PdfWriter(clone_from="form.pdf")
writer.update_page_form_field_values(writer.pages[0], {"name": "Zoë", "agreed": "/Yes"})
writer.write("filled.pdf")

filled = PdfReader("filled.pdf")
print(filled.pages[0].extract_text().strip(), {name: field.value for name, field in filled.get_fields().items()})
