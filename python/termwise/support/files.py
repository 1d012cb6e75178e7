"""Writing files so that a failure leaves the earlier file intact."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress


def write_atomically(path: str | os.PathLike[str], data: str | bytes | Iterable[bytes]) -> None:
    """Replace the file at `path` with `data` (text as UTF-8, or pieces in turn), wholly or not at all.

    A symbolic link is followed, and an existing file keeps its permissions. A device or pipe, which cannot be
    replaced, is written to directly.
    """
    content = [data.encode()] if isinstance(data, str) else [data] if isinstance(data, bytes) else data
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        with open(path, "wb") as file:
            file.writelines(content)
        return
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".termwise-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, stat.S_IMODE(mode))
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            os.unlink(temporary)
