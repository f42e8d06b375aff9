"""How the files on a message are named to the owner."""

from cognix.client import MAX_FILE_BYTES, File

FILE_LIMIT = f"{MAX_FILE_BYTES // 2**20} MiB"


def size_of(size: int) -> str:
    if size < 2**10:
        return f"{size} B"
    return f"{size / 2**10:.0f} KiB" if size < 2**20 else f"{size / 2**20:.1f} MiB"


def described(file: File) -> str:
    return f"{file.name} ({size_of(file.size)})" + (f". {file.note}" if file.note else "")
