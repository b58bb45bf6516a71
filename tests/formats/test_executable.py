from damage import assert_survives_damage
from executables import executable

from workbench.formats.executable import product_version


def test_the_product_version():
    assert product_version(executable(2, 7, 3, 1)) == (2, 7, 3, 1)


def test_damage():
    assert_survives_damage(product_version, executable(1, 6, 0), 900)
