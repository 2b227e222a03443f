"""Turns a path, a folder or a data frame into the bytes to upload."""

import os
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

# Even when empty, these tell the server that the files beside them are no finished table.
_MARKER_FOLDERS = ("_temporary", "_delta_log")


def _library_of(value: Any) -> str | None:
    """ "pandas" or "polars" for their frames and series, found without importing either."""
    for base in type(value).__mro__:
        library = base.__module__.partition(".")[0]
        if library in ("pandas", "polars") and base.__name__ in ("DataFrame", "Series"):
            return library
    return None


def is_data(value: Any) -> bool:
    return isinstance(value, os.PathLike) or _library_of(value) is not None


@contextmanager
def open_data(value: Any, keep_index: bool) -> Iterator[IO[bytes]]:
    """The same data always gives the same bytes, so that the server stores it once."""
    library = _library_of(value)
    if not library and not Path(value).is_dir():
        with open(value, "rb") as file:
            yield file
        return
    with tempfile.TemporaryFile() as scratch:
        if library == "pandas":
            _write_pandas(value, keep_index, scratch)
        elif library == "polars":
            _write_polars(value, scratch)
        else:
            _write_tar(Path(value), scratch)
        scratch.seek(0)
        yield scratch


def _as_frame(value: Any) -> Any:
    return value.to_frame() if hasattr(type(value), "to_frame") else value


def _write_pandas(value: Any, keep_index: bool, file: IO[bytes]) -> None:
    frame = _as_frame(value).copy(deep=False)
    if frame.columns.nlevels > 1:
        raise ValueError("a frame's columns must have one level of names; flatten them first")
    for name, kind in frame.dtypes.items():
        # NumPy would round an array's numbers, and cut a long array short.
        if kind.kind == "O" and len(frame) and hasattr(frame[name].iloc[0], "shape"):
            frame[name] = [plain(cell) for cell in frame[name]]
    # An index of 0, 1, 2 ... says nothing. Any other lets the server see rows that are out of step.
    index = frame.index
    is_default = index.name is None and index.equals(frame.reset_index(drop=True).index)
    is_column = any(name in frame.columns for name in index.names)
    frame.to_csv(file, index=keep_index or not (is_default or is_column))


def _write_polars(value: Any, file: IO[bytes]) -> None:
    frame = _as_frame(value)
    if any(kind.is_nested() for kind in frame.dtypes):
        frame.write_ndjson(file)
    else:
        frame.write_csv(file)


def _write_tar(folder: Path, file: IO[bytes]) -> None:
    with tarfile.open(fileobj=file, mode="w") as archive:
        for path in _members_of(folder):
            member = tarfile.TarInfo(path.relative_to(folder).as_posix())
            if path.is_dir():
                member.type = tarfile.DIRTYPE
                member.mode = 0o755
                archive.addfile(member)
                continue
            member.size = path.stat().st_size
            with path.open("rb") as content:
                archive.addfile(member, content)


def _members_of(folder: Path) -> Iterator[Path]:
    """Hidden files stay behind: the server would not read them, and they may hold secrets."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir() or path.name in _MARKER_FOLDERS:
            yield path
        if path.is_dir():
            yield from _members_of(path)


def plain(value: Any) -> Any:
    """A NumPy number or array as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value
