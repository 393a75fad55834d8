"""Find where two versions of a file begin to differ."""


def shared_bytes(old: bytes, new: bytes) -> int:
    """Count the bytes that both start with. Comparing chunks is far quicker than comparing bytes."""
    same, size = 0, 1 << 16
    while size:
        chunk = old[same : same + size]
        if chunk and new.startswith(chunk, same):
            same += len(chunk)
        else:
            size //= 2
    return same
