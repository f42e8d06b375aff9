"""Folders of files, to write and to compare."""

import shutil


def fill(folder, files, *, clear=True):
    for old in folder.iterdir() if clear and folder.exists() else ():
        shutil.rmtree(old) if old.is_dir() and not old.is_symlink() else old.unlink()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def contents(folder):
    """The mode of all that is in a folder, with each file's bytes and each link's target."""

    def content(path):
        return path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()

    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, content(path))
        for path in folder.rglob("*")
    }
