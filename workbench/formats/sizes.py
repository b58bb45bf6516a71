"""How large each kind of file may be, stored or decoded. Readers ask before they read or decode anything."""

from workbench.errors import FormatError

MIB = 1 << 20
MAX_BYTES = 2048 * MIB  # the community's editors open every file of the games, and a .NET array holds no more
_BY_KIND = {
    kind: mebibytes * MIB
    for kinds, mebibytes in {
        "matbin mtd pem": 4,
        "gparam emevd": 16,
        "txt xml ivinfobnd ivinfo hkxbhd": 64,
        "msb param": 128,
        "hkx compendium ppo vpo cpo gpo hpo dpo": 256,
        "regulation parambnd matbinbnd mtdbnd mapbnd geombnd objbnd flver": 512,
        "tpf tpfbnd hkxbdt": 1024,
    }.items()
    for kind in kinds.split()
}


def limit_of(name: str) -> int:
    """The most bytes that a file or a binder's member of this name may have.

    >>> limit_of("/param/drawparam/m10_00_0000.gparam.dcx") // MIB
    16
    """
    name = name.lower().rpartition("/")[2]
    return _BY_KIND.get(name.removesuffix(".dcx").removesuffix(".bin").rpartition(".")[2], MAX_BYTES)


def require_within(size: int, name: str, what: str = "a file") -> None:
    if size > (limit := limit_of(name)):
        raise FormatError(f"expected {what} of at most {limit} bytes, the limit for its kind, found {size}")
