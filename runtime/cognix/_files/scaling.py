"""Checks a picture, and scales it down to what models take. It blocks, and loads Pillow."""

import io
import math

from PIL import Image, ImageOps
from PIL.ExifTags import Base

from cognix._model.errors import ToolError

MAX_SIDE = 8000
_SCALED_PIXELS = 3_000_000
"""Providers scale to about this or less anyway."""
_MOST_DECODED = 50_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_TOO_MANY = "The picture has too many pixels to open safely."

Image.MAX_IMAGE_PIXELS = 256_000_000  # a phone takes 200 million, which JPEG decodes in part


def scaled(data: bytes, most_bytes: int) -> bytes | None:
    """The picture as an upright JPEG that fits, or None if a model can have it as it is."""
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            image.verify()
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            return _scaled(image, len(data) <= most_bytes, most_bytes)
    except (Image.DecompressionBombError, MemoryError):
        raise ToolError(_TOO_MANY) from None
    except ToolError:
        raise
    except Exception:  # Pillow's readers raise all kinds
        raise ToolError("The picture is damaged.") from None


def _scaled(image: Image.Image, is_light: bool, most_bytes: int) -> bytes | None:
    width, height = image.size
    share = min(1, MAX_SIDE / max(image.size), math.sqrt(_SCALED_PIXELS / (width * height)))
    size = max(1, int(width * share)), max(1, int(height * share))
    if not image.info.get("progressive"):  # that kind takes the memory of its full size
        image.draft(None, size)
    if math.prod(image.size) > _MOST_DECODED:
        raise ToolError(_TOO_MANY)
    image.load()
    is_upright = image.getexif().get(Base.Orientation) not in range(2, 9)
    if is_light and is_upright and max(width, height) <= MAX_SIDE:
        return None
    small = ImageOps.exif_transpose(_in_colour(image).resize(size, reducing_gap=2))
    paper = Image.new("RGB", small.size, "white")
    paper.paste(small, mask=small if small.mode == "RGBA" else None)
    while len(data := _jpeg(paper)) > most_bytes and max(paper.size) > 1:
        paper = paper.reduce(2)
    return data


def _in_colour(image: Image.Image) -> Image.Image:
    if image.mode == "I;16":  # a plain conversion would make all but the darkest greys white
        image = image.point(lambda grey: grey / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _jpeg(image: Image.Image) -> bytes:
    image.save(out := io.BytesIO(), "JPEG", quality=85)
    return out.getvalue()
