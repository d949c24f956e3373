"""Read an invoice's sums, and keep only those that the rest of the invoice bears out."""

import re
from decimal import Decimal
from itertools import product
from typing import NamedTuple

SYMBOLS = {"€": "EUR", "£": "GBP", "₹": "INR", "$": None, "¥": None}  # Many currencies are written $ or ¥.
CURRENCY = r"(?:\b(?:USD|EUR|GBP|CAD|AUD|NZD|SGD|CHF|JPY|INR|SEK|NOK|DKK|PLN)(?![A-Z])|[€£₹$¥])"
NUMBER = r"\d+(?:[.,']\d+| \d{3}(?!\d))*"
LAST_AMOUNT = re.compile(rf"(?<![\w.,/-])-?(?:{CURRENCY} ?){{0,2}}-?{NUMBER}(?: ?{CURRENCY})?$")
MONEY = re.compile(rf"{CURRENCY} ?{NUMBER}|(?<![\d.,]){NUMBER} ?{CURRENCY}|(?<![\d.,])\d[\d.,]*[.,]\d\d(?![\d.,%])")
TAX = r"(?:tax(?:es)?|vat|[chpqsi]?g?st)"
# The first that matches the whole label names the line.
KINDS = {
    "net": rf"(?:sub[- ]?total|net(?: total| amount)?|total net)(?: \w+ {TAX})?"
    rf"|(?:total|amount) (?:ex|excl|excluding|before|without|net of) {TAX}",
    "total": rf"(?:grand |invoice |gross )?total(?: amount| gross)?(?: (?:inc|incl|including|with) {TAX})?",
    "due": r"(?:total |amount |balance |total amount )(?:due|payable|to pay)|balance|please pay|to pay",
    "taxes": rf"total {TAX}(?: amount)?|{TAX} total",
    "included": rf"(?:includes|including|incl|of which) {TAX}(?: of| at)?|{TAX} included",
    "tax": rf"(?:(?:sales|state|city|county|local|plus) )?{TAX}(?: amount| at| on)?",
    "discount": r".*\b(?:discount|rebate|coupon|voucher)\b.*",
    "charge": (
        r".*\b(?:shipping|delivery|freight|postage|carriage|handling|fee|surcharge|charge|tip|gratuity"
        r"|rounding)\b.*"
    ),
}


class Line(NamedTuple):
    place: int
    kind: str
    value: Decimal
    rate: Decimal | None
    written: str


def as_amount(written: str) -> Decimal | None:
    """Reads 1250, $1,250, 1,250.00 and 1.250,00, but not 1.250, which is two different numbers."""
    text = re.sub(CURRENCY, "", written).replace(" ", "").replace("'", "")
    if re.search(r"[$£¥₹]|USD|GBP|JPY", written) and re.fullmatch(r"-?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}", text):
        return Decimal(text.replace(",", ""))
    for group, point in (",.", ".,"):
        if re.fullmatch(rf"-?(?:\d+(?:[{point}]\d\d)?|\d{{1,3}}(?:[{group}]\d{{2,3}})+[{point}]\d\d)", text):
            return Decimal(text.replace(group, "").replace(point, "."))
    return None


def kind_of(label: str) -> str | None:
    words = " ".join(re.findall("[a-z]+", re.sub(CURRENCY, "", label).lower()))
    return next((kind for kind, pattern in KINDS.items() if re.fullmatch(pattern, words)), None)


def labelled(lines: list[str]) -> tuple[list[Line], bool]:
    """The lines that end in an amount, and whether a total among them is unreadable."""
    found, unreadable = [], False
    for place, line in enumerate(lines):
        amount = LAST_AMOUNT.search(line, max(len(line) - 40, 0))
        label = line[: amount.start()] if amount else line.partition(":")[0]
        kind, value = kind_of(label), amount and as_amount(amount[0])
        if not amount or value is None:
            unreadable |= kind in ("total", "due") and (bool(amount) or bool(line.partition(":")[2]))
        # Many digits and nothing else after "VAT" are a registration number.
        elif not (kind == "tax" and re.fullmatch(r"[\d ]{8,}", amount[0])):
            rate = re.search(r"(\d+(?:[.,]\d+)?) ?%", label)
            written = " ".join([*re.findall(CURRENCY, label), amount[0]])
            found.append(Line(place, kind or "other", value, rate and Decimal(rate[1].replace(",", ".")), written))
    return found, unreadable


def balanced(found: list[Line]) -> set[tuple[Decimal | None, Decimal | None, Decimal]]:
    """Each (subtotal, tax, total) that adds up. The subtotal is None if it is printed before discounts or charges."""
    taxes = [line.value for line in found if line.kind in ("tax", "included")]
    readings = {line.value for line in found if line.kind == "taxes"} | ({sum(taxes, Decimal())} if taxes else set())
    if len(set(taxes)) == 1:  # Two equal lines may be two taxes, or one that a summary repeats.
        readings.add(taxes[0])
    starts = [line for line in found if line.kind in ("net", "total")][-20:]
    ends = [line for line in found if line.kind in ("total", "due")][-20:]
    sums = set()
    for start, tax, end in product(starts, readings or [None], ends):
        if start.kind == "total" and (start.place >= end.place or not tax):
            continue
        between = [line for line in found if start.place < line.place < end.place]
        extra = sum(line.value for line in between if line.kind == "charge")
        extra -= sum(abs(line.value) for line in between if line.kind == "discount")
        if start.value + (tax or 0) + extra == end.value:
            sums.add((None if extra else start.value, tax, end.value))
    return sums


def lone_total(found: list[Line], lines: list[str]) -> dict[str, Decimal | None]:
    """With no subtotal to check it against, a total must be the only one, the largest amount, and the last word."""
    totals = [line for line in found if line.kind == "total"]
    if len({line.value for line in totals}) != 1 or not MONEY.search((total := totals[-1]).written):
        return {}
    amounts = [as_amount(money) or 0 for line in lines for money in MONEY.findall(line)]
    later = [line for line in found if line.place > total.place and line.kind in ("tax", "taxes", "discount", "charge")]
    if (
        later
        or max(amounts, default=0) > abs(total.value)
        or re.search(rf"(?i)(?:\+ ?|plus |excl\w*\.? (?:of )?){TAX}\b", "\n".join(lines[total.place :]))
    ):
        return {}
    taxes = [line for line in found if line.kind in ("tax", "taxes", "included")]
    if len(taxes) == 1:
        tax, net = taxes[0], total.value - taxes[0].value
        items = sum(line.value for line in found if line.kind in ("other", "charge") and MONEY.search(line.written))
        if items == net or (tax.rate and abs(net * tax.rate / 100 - tax.value) <= Decimal("0.01")):
            return {"tax": tax.value, "total": total.value}
        if tax.rate or (items == total.value and tax.kind != "included"):  # The total may well be before tax.
            return {}
    return {"total": total.value}


def read_amounts(lines: list[str]) -> dict[str, str]:
    """Those of `currency`, `subtotal`, `tax` and `total` that are beyond doubt."""
    found, unreadable = labelled(lines)
    ends = [line for line in found if line.kind in ("total", "due")]
    marks = {mark for line in found if line.kind != "other" for mark in re.findall(CURRENCY, line.written)}
    codes = {SYMBOLS.get(mark, mark) for mark in marks} - {None}
    mixed = len(codes) > 1 or ("$" in marks and not all(str(code).endswith("D") for code in codes))
    values: dict[str, Decimal | None] = {}
    sums = balanced(found)
    if len({each[1:] for each in sums}) == 1:
        subtotal, tax, total = max(sums, key=lambda each: each[0] is not None)
        last = max(line.place for line in ends if line.value == total)
        # A payment can lower what is due. Any other figure below means that this was not yet the total.
        if all(line.kind == "due" and abs(line.value) < abs(total) for line in ends if line.place > last):
            values = {"subtotal": subtotal, "tax": tax, "total": total}
        if any(line.kind in ("charge", "discount") and line.value and line.place > last for line in found):
            values = {}
    elif not sums and not any(line.kind == "net" for line in found):
        values = lone_total(found, lines)
    data = {name: str(value) for name, value in values.items() if value is not None and not (unreadable or mixed)}
    return ({"currency": str(codes.pop())} if codes and ends and not mixed else {}) | data
