import io
import json
import sys

import openpyxl

book = openpyxl.Workbook()
sheet = book.worksheets[0]
for at, value in enumerate(json.loads(sys.argv[1])):
    sheet.append([f"item {at}", value])
book.save(io.BytesIO())
print(json.dumps(list(sheet.values)))
