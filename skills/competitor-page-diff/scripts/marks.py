"""What an element's attributes tell a reader: that it is hidden, or that it is a tick or a cross."""

import re
import zlib

Attributes = dict[str, str | None]
UNSEEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.I)
UNSEEN_CLASSES = {"hidden", "d-none", "is-hidden", "hide", "invisible", "line-through", "text-decoration-line-through"}
# "hidden md:block" and "d-none d-md-block" hide it on small screens only.
SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|x+l)[:-](?:block|flex|grid|inline|table|visible)")
CROSSES = {"times", "xmark", "x", "cross", "close", "remove", "minus", "dash", "ban", "cancel", "no", "unavailable"}
CROSSES |= {"excluded", "unchecked", "not"}
TICKS = {"check", "checkmark", "checked", "tick", "yes", "done", "included", "available"}
LAYOUT = re.compile(
    r"\S*\b(?:(?:gap|space|overflow|translate|border|inset|divide|scale)-x|no-\w{3,}|not-(?!incl|avail))\S*"
)


def is_unseen(values: Attributes) -> bool:
    classes = values.get("class") or ""
    if "hidden" in values or UNSEEN_STYLE.search(values.get("style") or ""):
        return True
    return not UNSEEN_CLASSES.isdisjoint(classes.split()) and not SHOWN_WHEN_WIDE.search(classes)


def mark(tag: str, values: Attributes) -> str:
    """An icon's label, or the tick or cross that its names suggest. A bare drawing gets a checksum."""
    if tag in ("img", "svg", "i") and (label := values.get("alt") or values.get("aria-label")):
        return label
    if tag == "path":
        return f"[icon {zlib.crc32(str(values.get('d')).encode()) % 0x10000:04x}]"
    names = [(values.get(key) or "").rpartition("/")[2] for key in ("src", "href", "xlink:href") if tag != "a"]
    names += [LAYOUT.sub("", values.get(key) or "") for key in ("class", "data-icon", "data-lucide", "data-feather")]
    words = set(re.findall(r"[a-z]+", re.sub(r"\dx\b|(?<=[a-z])(?=[A-Z])", " ", " ".join(names)).lower()))
    return "✗" if words & CROSSES else "✓" if words & TICKS else ""
