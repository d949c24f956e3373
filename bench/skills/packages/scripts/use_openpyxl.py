import io
import json
import sys

import openpyxl

book = openpyxl.Workbook()
for at, value in enumerate(json.loads(sys.argv[1])):
    book.active.append([f"item {at}", value])
book.save(io.BytesIO())
print(json.dumps(list(book.active.values)))
