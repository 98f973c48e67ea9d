"""Extracts all recoverable text from published files."""

import base64
import io
import json
import lzma
import re
import zipfile

ZIP_SIGNATURE = b"PK\3\4"


def extract_all_text(file_contents):
    """Return the files' text, including zip members and the payloads of setup cells."""
    contents = list(file_contents)
    for zip_content in [content for content in contents if content.startswith(ZIP_SIGNATURE)]:
        archive = zipfile.ZipFile(io.BytesIO(zip_content))
        contents += map(archive.read, archive.namelist())
    text = b"\n".join(contents).decode(errors="ignore")
    for payload in set(re.findall(r'packed = \\"([\w+/=]+)', text)):
        text += "\n".join(json.loads(lzma.decompress(base64.b64decode(payload))).values())
    return text
