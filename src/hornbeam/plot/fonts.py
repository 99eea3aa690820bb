"""Text that matplotlib shows as it is, whatever its script."""

from typing import Any

from matplotlib import font_manager, rcParams


def literal_text(characters: str) -> dict[str, Any]:
    """Text properties that switch off mathematics, with installed fonts for these characters."""
    families = list(rcParams["font.family"])
    default = font_manager.findfont(font_manager.FontProperties())
    lacking = _lacking(default, set(characters) - {"\n"})
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        if not lacking:
            break
        is_plain = font.style == "normal" and font.weight == 400
        # The Last Resort font has a placeholder for every character.
        if is_plain and not font.name.startswith("Last Resort"):
            still_lacking = _lacking(font.fname, lacking)
            if still_lacking != lacking:
                families.append(font.name)
                lacking = still_lacking
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def _lacking(path: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {character for character in characters if not font.get_char_index(ord(character))}
