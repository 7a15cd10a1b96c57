"""The files inside zip and tar archives."""

from collections.abc import Iterator
from typing import IO

from w2vcli.errors import W2VError
from w2vcli.sources import foreign

Member = tuple[str, IO[bytes] | None]  # a link or a device has a name, and no content


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


def zip_members(name: str, file: IO[bytes]) -> Iterator[Member]:
    """In sorted order, as a folder's files are."""
    import zipfile

    with zipfile.ZipFile(file) as archive:
        foreign.refuse_zipped_document(name, archive.namelist())
        for member in sorted(archive.infolist(), key=lambda m: m.filename.split("/")):
            if member.is_dir():
                continue
            if member.flag_bits & 1:
                raise W2VError(f"cannot read {name}: it needs a password; unpack it first")
            try:
                content = archive.open(member)
            except NotImplementedError as error:
                raise W2VError(f"cannot read {name}: {error}; unpack it first") from None
            yield member.filename, content


def tar_members(stream: IO[bytes]) -> Iterator[Member]:
    """In the order in which they are stored, as a tar has no index."""
    import tarfile

    class CheckedHeader(tarfile.TarInfo):
        """tarfile takes a damaged header for the end of the archive, and says nothing."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> CheckedHeader:
            try:
                return super().fromtarfile(archive)
            except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError) as error:  # type: ignore[attr-defined]
                raise tarfile.ReadError(error) from None

    # With ignore_zeros it reads to the very end, so joined archives are whole and checksums count.
    with tarfile.open(None, "r|", stream, tarinfo=CheckedHeader, ignore_zeros=True) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it would remember them all
            if not member.isdir():
                yield member.name, archive.extractfile(member) if member.isfile() else None
