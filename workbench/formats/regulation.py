"""The cipher around Elden Ring's `regulation.bin`: a 16-byte IV, then AES-256-CBC."""

from workbench.formats import binary

KEY_BYTES = 32
_BLOCK = 16


def is_encrypted(data: bytes) -> bool:
    binary.require(data, 0, 2 * _BLOCK, "a regulation")
    return data[:4] not in (b"DCX\0", b"BND4")


def decrypt(data: bytes, key: bytes) -> bytes | None:
    """The DCX file inside, with whatever padding follows it, or None if the key does not fit."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    iv = binary.span(data, 0, _BLOCK, "the regulation's IV")
    plain = Cipher(algorithms.AES(key), modes.CBC(iv)).decryptor().update(data[_BLOCK:] + bytes(-len(data) % _BLOCK))
    return None if is_encrypted(plain) else plain
