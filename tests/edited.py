"""Mods made of real files, edited in place as a hex editor would."""

import numpy as np

from workbench.demo.writers.dcx import compress
from workbench.game.draw_parameters import gparam_path

SUN = "Directional Light DiffColor0"


def put(folder, path, content, codec="DFLT"):
    file = folder / path.lstrip("/")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(compress(content if isinstance(content, bytes) else content.to_bytes(), codec))


def edit_floats(game, mod, name, edit):
    """`edit` gets each float field's key, and its values by key and component to change in place."""
    data = bytearray(game.read(gparam_path(name)))
    for field in game.gparam_fields(name).itertuples():
        if field.type in (9, 12, 13, 14) and field.value_count:
            values = np.frombuffer(data, "<f4", field.value_count * field.stride // 4, field.values_at)
            edit(field.field, values.reshape(field.value_count, -1))
    put(mod, gparam_path(name), bytes(data))


def red_sun(field, values):
    if field == SUN:
        values[:, :3] = 1, 0, 0


def noise(field, values):
    values[:] = np.nextafter(values, np.float32(np.inf))


def doubled(field, values):
    values *= 2
