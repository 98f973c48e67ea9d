"""Computes the digests that detect changed content."""

import hashlib


def compute_digest(*parts: str | bytes) -> str:
    """Return the SHA-256 of `parts`, in hexadecimal."""
    data = (
        part.encode(errors="surrogatepass") if isinstance(part, str) else part for part in parts
    )
    return hashlib.sha256(b"\0".join(data)).hexdigest()
