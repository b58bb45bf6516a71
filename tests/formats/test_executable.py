from damage import assert_survives_damage
from executables import executable

from workbench.demo.writers.archive import ToyKey
from workbench.formats.executable import product_version, public_keys


def test_the_product_version():
    assert product_version(executable(2, 7, 3, 1)) == (2, 7, 3, 1)


def test_damage():
    assert_survives_damage(product_version, executable(1, 6, 0), 900)


def test_public_keys_are_found_once_each_with_either_line_end():
    one, other = ToyKey("one").pem().strip(), ToyKey("other").pem().strip().replace(b"\n", b"\r\n")
    assert public_keys(b"\0".join([executable(2, 7, 2), one[:90], one, other, one])) == [one, other]
