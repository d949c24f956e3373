"""Fill the invoice fields that rules can read without doubt, and list the rest for the model."""

import argparse
import json
import re
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from amounts import read_amounts
from schema import Invoice

DATE_FORMATS = ["%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y"]


def as_identifier(text: str) -> str | None:
    """It has a digit, unlike the next heading in "Invoice No. Date"."""
    return text.rstrip(".") if re.fullmatch(r"[\w/.-]+", text) and re.search(r"\d", text) else None


def as_date(text: str) -> str | None:
    for layout in DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, layout).date().isoformat()
    return None


LABELS = {
    "invoiceNumber": (r"invoice (?:number|no\.?|#)", as_identifier),
    "issueDate": (r"invoice date|issue date|date of issue|date", as_date),
    "dueDate": (r"due date|date due|payment due", as_date),
}


def populate(text: str) -> dict[str, object]:
    lines, data = [" ".join(line.replace("\u2212", "-").split()) for line in text.splitlines()], {}
    for name, (label, read) in LABELS.items():
        matches = filter(None, map(re.compile(rf"(?:{label})(?: ?: ?| |(?<=#))(.+)", re.I).fullmatch, lines))
        # "Date of delivery" has another label. "Date: see below" has this one, and makes the field doubtful.
        values = {value for match in matches if (value := read(match[1])) or ":" in match[0][: match.start(1)]}
        if len(values) == 1 and (value := values.pop()):
            data[name] = value
    if data.get("dueDate", "9") < data.get("issueDate", ""):
        del data["dueDate"], data["issueDate"]
    data |= read_amounts(lines)
    pending = [field.alias for field in Invoice.model_fields.values() if field.alias not in data]
    return {"data": data, "pending_llm_fields": pending}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    file = parser.parse_args().file
    try:
        print(json.dumps(populate(file.read_text("utf-8-sig"))))
    except OSError as error:
        sys.exit(f"error: {file}: {error.strerror}")
    except UnicodeDecodeError:
        sys.exit(f"error: {file} is not UTF-8 text; for a PDF, extract its text first")
