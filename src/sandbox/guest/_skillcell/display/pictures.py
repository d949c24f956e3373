"""Draws matplotlib's figures and Pillow's images at a size that a model can be sent."""

import sys
from contextlib import suppress
from io import BytesIO
from typing import Any

# Model APIs refuse a longer side in a request that has many pictures, and scale one down before the model sees it.
MAX_SIDE = 2000
# An MCP result has room for this much: see `mcp/hosts.ts`.
MAX_BYTES = 700_000


def is_figure(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ()))


def is_blank(figure: Any) -> bool:
    return figure.get_children() == [figure.patch]


def is_drawable(value: object) -> bool:
    return is_figure(value) or isinstance(value, getattr(sys.modules.get("PIL.Image"), "Image", ()))


def draw(value: Any) -> dict[str, bytes]:
    return _draw_figure(value) if is_figure(value) else _encode(value)


def _draw_figure(figure: Any) -> dict[str, bytes]:
    if is_blank(figure):
        return {}
    file = BytesIO()
    dpi = min(figure.dpi, MAX_SIDE / max(figure.get_size_inches()))
    # The settings for saved files do not apply: dark text on a transparent ground could not be read.
    colours = {"facecolor": "auto", "edgecolor": "auto", "transparent": False}
    figure.savefig(file, format="png", dpi=dpi, bbox_inches="tight", **colours)
    return {"image/png": file.getvalue()}


def _encode(image: Any) -> dict[str, bytes]:
    """As PNG if that is small enough, and otherwise as JPEG, which suits a photograph."""
    if 0 in image.size:
        return {}
    image = _in_eight_bits(image)
    if max(image.size) > MAX_SIDE:
        image = _scaled(image, MAX_SIDE / max(image.size))
    if len(data := _saved(image, "PNG")) <= MAX_BYTES:
        return {"image/png": data}
    if image.mode in ("LA", "RGBA"):
        ground = sys.modules["PIL.Image"].new("RGB", image.size, "white")
        ground.paste(image, mask=image.getchannel("A"))
        image = ground
    while len(data := _saved(image, "JPEG", quality=85)) > MAX_BYTES:
        image = _scaled(image, 0.9 * (MAX_BYTES / len(data)) ** 0.5)
    return {"image/jpeg": data}


def _in_eight_bits(image: Any) -> Any:
    if image.mode.startswith("I;16") or (image.mode == "I" and image.getextrema()[1] > 255):
        return image.convert("I").point(lambda level: level / 257).convert("L")
    if image.mode in ("L", "LA", "RGB", "RGBA"):
        return image
    return image.convert("L" if image.mode in ("1", "I", "F") else "RGBA" if image.has_transparency_data else "RGB")


def _scaled(image: Any, factor: float) -> Any:
    return image.resize([max(round(side * factor), 1) for side in image.size], reducing_gap=2)


def _saved(image: Any, kind: str, **options: object) -> bytes:
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def fitted(bundle: dict[str, str | bytes]) -> dict[str, str | bytes]:
    """Shrink a picture that is too large, if Pillow is there and can read it. Otherwise it stays as it is."""
    for media_type in ("image/png", "image/jpeg"):
        data = bundle.get(media_type)
        if isinstance(data, bytes) and _may_be_large(data):
            with suppress(Exception):
                image = __import__("PIL.Image").Image.open(BytesIO(data))
                if len(data) > MAX_BYTES or max(image.size) > MAX_SIDE:
                    smaller = _encode(__import__("PIL.ImageOps").ImageOps.exif_transpose(image))
                    return {other: form for other, form in bundle.items() if other != media_type} | smaller
    return bundle


def _may_be_large(data: bytes) -> bool:
    if len(data) > MAX_BYTES or not data.startswith(b"\x89PNG"):
        return True
    return max(int.from_bytes(data[16:20], "big"), int.from_bytes(data[20:24], "big")) > MAX_SIDE
