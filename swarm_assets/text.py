"""The text of a file that a person or an instrument saved."""

import codecs


def decoded(content: bytes) -> str:
    """Excel saves "Unicode text" as UTF-16, and plain "CSV" in Windows' Western code page.

    Libraries that guess take a short file with a Δ in it for the latter, though it is valid UTF-8.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252")
