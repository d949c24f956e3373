"""Convert a table between CSV, TSV, JSON and JSON Lines."""

import argparse
import csv
import io
import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

FORMATS = [".csv", ".tsv", ".json", ".jsonl"]
Rows = list[dict[str, Any]]
encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
# A spreadsheet runs a cell that starts with one of these signs. A negative number, or a dash alone, is no formula.
FORMULA = re.compile(r"(?!-[$€£]?[\d.,]*(?:\d[eE][-+]?\d+| ?[%€])?\Z)[\s\ufeff]*[-=+@\uff0d\uff1d\uff0b\uff20]")
QUOTED_CELL = re.compile(r'(?<![^\t\r\n])"[^"]*(?:""[^"]*)*"(?![^\t\r\n])')


class Number:
    """A JSON number, as it was written."""

    def __init__(self, text: str) -> None:
        self.text = text


def read_table(text: str, delimiters: str, skip: int, quoted: bool) -> tuple[list[str], Rows]:
    lines = io.StringIO(text, newline="").readlines()[skip:]
    header = re.sub(r'"[^"]*"', "", next((line for line in lines if line.strip()), ""))
    if not header:
        raise ValueError("it has no header row")
    delimiter = max(delimiters, key=header.count)
    spaced = header.count(delimiter) == header.count(f"{delimiter} ") > 0
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True, quoting=quoting)
    columns, rows = [], []
    try:
        for cells in (cells for cells in reader if "".join(cells).strip()):
            if not columns:
                columns = cells
                if len(set(filter(None, cells))) < len(cells) - cells.count(""):
                    raise csv.Error("the header repeats a column's name")
            elif len(cells) != len(columns):
                raise csv.Error(f"{len(cells)} cells under a header of {len(columns)}; see --skip-lines, --delimiter")
            elif any(cell and not name for name, cell in zip(columns, cells, strict=True)):
                raise csv.Error("a value is in a column with no name; for lines above the header, use --skip-lines")
            else:
                rows.append({name: cell for name, cell in zip(columns, cells, strict=True) if name})
    except csv.Error as error:
        raise ValueError(f"line {skip + reader.line_num}: {error}") from None
    return list(filter(None, columns)), rows


def read_tsv(text: str, skip: int) -> tuple[list[str], Rows]:
    """Spreadsheets quote the cells of a TSV as in CSV. Most other programs write a quote as any other character."""
    literal = None
    if '"' in text:
        with suppress(ValueError):
            literal = read_table(text, "\t", skip, quoted=False)
    if literal and '"' in QUOTED_CELL.sub("", text):
        return literal
    table = read_table(text, "\t", skip, quoted=True)
    if literal and len(literal[1]) != len(table[1]):
        raise ValueError("its quotes may enclose a cell of several lines, or be text; say which with --quotes")
    return table


def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError(f"an object repeats one of its keys: {', '.join(key for key, _ in pairs)}")
    return found


def read_json(text: str, by_line: bool) -> tuple[list[str], Rows]:
    decode = json.JSONDecoder(parse_float=Number, parse_int=Number, object_pairs_hook=unique).decode
    rows = [] if by_line else decode(text)
    for number, line in enumerate(text.split("\n") if by_line else [], 1):
        try:
            rows += [decode(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number}: {error.msg}") from None
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise ValueError("expected one object for each row")
    return list(dict.fromkeys(key for row in rows for key in row)), rows


def to_json(value: Any) -> str:
    """As `json.dumps`, which has no way to keep the spelling of a number."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{encode(key)}: {to_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_json, value)) + "]"
    return value.text if isinstance(value, Number) else encode(value)


def render(columns: list[str], rows: Rows, suffix: str, keep_formulas: bool) -> tuple[str, int]:
    """The target's text, and the number of cells that were kept from running as formulas."""
    if suffix == ".json":
        return "[" + ",".join(f"\n  {to_json(row)}" for row in rows) + "\n]\n", 0
    if suffix == ".jsonl":
        return "".join(f"{to_json(row)}\n" for row in rows), 0
    escaped = 0

    def cell(value: Any) -> str | None:
        nonlocal escaped
        if not isinstance(value, str):
            return None if value is None else to_json(value)
        if keep_formulas or not FORMULA.match(value):
            return value
        escaped += 1
        return f"'{value}"

    table = io.StringIO()
    writer = csv.writer(table, delimiter="," if suffix == ".csv" else "\t")
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, map(row.get, columns)) for row in rows)
    return table.getvalue(), escaped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--delimiter", choices=list(",;\t|"))
    parser.add_argument("--skip-lines", type=int, default=0)
    parser.add_argument("--quotes", choices=["enclose", "text"], help="what a quote in the source does")
    parser.add_argument("--keep-formulas", action="store_true", help="copy cells that a spreadsheet would run")
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--force", action="store_true", help="replace an existing target")
    parser.add_argument("--dry-run", action="store_true")
    options = parser.parse_args()
    source, target = options.source, options.target
    for path in (source, target):
        if path.suffix.lower() not in FORMATS:
            sys.exit(f"error: {path}: the extension must be one of {' '.join(FORMATS)}")
    if options.skip_lines < 0:
        sys.exit("error: --skip-lines must be 0 or more")
    if target.exists() and not options.force:
        sys.exit(f"error: {target} exists; --force replaces it")
    csv.field_size_limit(2**31 - 1)
    try:
        text, kind = source.read_bytes().decode(options.encoding).removeprefix("\ufeff"), source.suffix.lower()
        if "\0" in text:
            raise UnicodeError
        if kind.startswith(".json"):
            columns, rows = read_json(text, kind == ".jsonl")
        elif kind == ".tsv" and options.delimiter in (None, "\t") and not options.quotes:
            columns, rows = read_tsv(text, options.skip_lines)
        else:
            delimiters = options.delimiter or ("\t" if kind == ".tsv" else ",;\t|")
            columns, rows = read_table(text, delimiters, options.skip_lines, options.quotes != "text")
        output, escaped = render(columns, rows, target.suffix.lower(), options.keep_formulas)
        if not options.dry_run:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(output.encode(errors="backslashreplace"))
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}")
    except UnicodeError:
        sys.exit(f"error: {source} is not {options.encoding} text; name its encoding with --encoding")
    except (ValueError, LookupError) as error:
        sys.exit(f"error: {source}: {error}")
    report = {"target": target.as_posix(), "rows": len(rows), "columns": columns, "dry_run": options.dry_run}
    print(json.dumps(report | ({"escapedFormulas": escaped} if escaped else {})))


if __name__ == "__main__":
    main()
