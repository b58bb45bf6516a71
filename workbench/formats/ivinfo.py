"""The small record that Elden Ring keeps beside each irradiance volume. Tested on those of three far tiles."""

from workbench.errors import FormatError
from workbench.formats import binary

SIZE = 28


def read_ivinfo(data: bytes) -> tuple[int, float, float, float, float, float]:
    """The version, the four floats at offset 8 and the float after them.

    Smithbox describes the four as the X, Y, Z and W coefficients of the volume's mean luminance. In the far tiles'
    files they are those coefficients at the group's environment-map point, and up to 2.6 times off the mean.
    """
    if len(data) != SIZE:
        raise FormatError(f"expected a volume record of {SIZE} bytes, found {len(data)}")
    return binary.unpack("<I4x5f", data, 0, "a volume record")
