"""Print the text of a PDF's pages as JSON."""

import argparse
import json
import re
import sys
from typing import Any

try:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, PyPdfError
except ModuleNotFoundError:
    sys.exit("error: pypdf is not installed; run `skillcell packages add --for pdf-processor`")


def page_numbers(ranges: str, count: int) -> list[int]:
    numbers = set()
    for part in ranges.split(","):
        match = re.fullmatch(r"\s*(\d+)(?:-(\d+))?\s*", part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= count:
            raise ValueError(f"--pages must be numbers or ranges from 1 to {count}, not {part!r}")
        numbers.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(numbers)


def extract(file: str, ranges: str | None, password: str, layout: bool) -> dict[str, Any]:
    reader = PdfReader(file)
    if reader.is_encrypted and not reader.decrypt(password):
        raise ValueError("it is encrypted; give the right --password")
    count, info, pages = len(reader.pages), reader.metadata, []
    for number in range(1, count + 1) if ranges is None else page_numbers(ranges, count):
        page = reader.pages[number - 1]
        text = page.extract_text(extraction_mode="layout" if layout else "plain") if "/Contents" in page else ""
        pages.append({"page": number, "text": text.rstrip()})
    return {
        "pageCount": count,
        "title": info.title if info else None,
        "author": info.author if info else None,
        "pages": pages,
        "pagesWithoutText": [page["page"] for page in pages if not page["text"]],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--pages", help="such as 1,4-6")
    parser.add_argument("--password", default="")
    parser.add_argument("--layout", action="store_true", help="keep horizontal positions")
    options = parser.parse_args()
    try:
        print(json.dumps(extract(options.file, options.pages, options.password, options.layout), default=str))
    except OSError as error:
        sys.exit(f"error: {options.file}: {error.strerror}")
    except (ValueError, DependencyError) as error:
        sys.exit(f"error: {options.file}: {error}")
    except (PyPdfError, LookupError, AttributeError, TypeError) as error:  # pypdf raises all these for damaged files.
        sys.exit(f"error: {options.file} is not a readable PDF: {error}")
