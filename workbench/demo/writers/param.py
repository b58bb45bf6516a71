"""Writes params, and the regulation or binder that holds them.

The rows are spelled here field by field, apart from the reader's offsets, so that a mistake in either shows.
"""

import struct
from dataclasses import dataclass, field

from workbench.demo.writers import dcx
from workbench.demo.writers.binder import BinderDocument


@dataclass(frozen=True)
class Row:
    """`fields` are in stored order: `name:code` with `struct`'s codes, `name*4:code` for name0 to name3, or a number
    of bytes to skip. `name:.2` is bit 2 of the byte that comes next."""

    type_name: str
    size: int
    fields: str = ""

    def places(self) -> dict[str, tuple[int, str]]:
        """Each field's offset and code."""
        places, offset = {}, 0
        for declaration in self.fields.split():
            label, _, code = declaration.partition(":")
            stem, _, count = label.partition("*")
            for name in [f"{stem}{number}" for number in range(int(count))] if count else [stem]:
                places[name] = offset, code
                offset += 0 if "." in code else struct.calcsize(code) if code else int(label)
        return {name: place for name, place in places.items() if place[1]}


ROWS = {
    "WeatherParam": Row(
        "WEATHER_PARAM_ST",
        68,
        "SfxId:i WindSfxId:i GroundHitSfxId:i SoundId:i WetTime:f GparamId:I NextLotIngameSecondsMin:I "
        "NextLotIngameSecondsMax:I WetSpEffectId0*5:i SfxIdInoor:i SfxIdOutdoor:i aiSightRate:f "
        "DistViewWeatherGparamOverrideWeight:f",
    ),
    "WeatherLotParam": Row(
        "WEATHER_LOT_PARAM_ST",
        82,
        "disableParam_NT:.0 4 weatherType*16:h lotteryWeight*16:H timezoneLimit:B timezoneStartHour:B "
        "timezoneStartMinute:B timezoneEndHour:B timezoneEndMinute:B",
    ),
    "WeatherAssetCreateParam": Row(
        "WEATHER_ASSET_CREATE_PARAM_ST",
        64,
        "AssetId:I SlotNo:I CreateConditionType:B 3 TransitionSrcWeather:h TransitionDstWeather:h "
        "ElapsedTimeCheckweather:h 2 ElapsedTime:f CreateDelayTime:f CreateProbability:I LifeTime:f FadeTime:f "
        "EnableCreateTimeMin:f EnableCreateTimeMax:f CreatePoint*4:h CreateAssetLimitId*4:b",
    ),
    "WeatherAssetReplaceParam": Row(
        "WEATHER_ASSET_REPLACE_PARAM_ST",
        64,
        "mapId:I TransitionSrcWeather:h 2 isFireAsh:B 7 AssetId*8:i 8 CreateAssetLimitId*4:b",
    ),
    "GparamRefSettings": Row("GPARAM_REF_SETTINGS_PARAM_ST", 32, "disableParam_NT:.0 4 RefTargetMapId:i"),
    "MapDefaultInfoParam": Row(
        "MAP_DEFAULT_INFO_PARAM_ST",
        64,
        "disableParam_NT:.0 4 EnableFastTravelEventFlagId:I WeatherLotTimeOffsetIngameSeconds:i "
        "WeatherCreateAssetLimitId:b 13 IsEnableBlendTimezoneEnvmap:B 17 PlayerLigntScale:f",
    ),
    "CutsceneTimezoneConvertParam": Row("CUTSCENE_TIMEZONE_CONVERT_PARAM_ST", 8, "SrcTimezoneStart:f DstCutscenTime:f"),
    "AssetEnvironmentGeometryParam": Row(
        "ASSET_GEOMETORY_PARAM_ST", 320, "8 refDrawParamId:i 48 isSkydomeFlag:.2 isAnimPauseOnRemoPlay:.3"
    ),
    "PartsDrawParam": Row(
        "PARTS_DRAW_PARAM_ST", 144, "52 drawDist:f 23 isNoFarClipDraw:B 2 isTraceCameraXZ:B isSkydomeDrawPhase:B"
    ),
}


@dataclass
class ParamDocument:
    layout: Row
    data_version: int = 1
    rows: dict[int, bytearray] = field(default_factory=dict)

    def set(self, id: int, **values: float) -> bytearray:
        """Set fields of a row, which starts as zeros. Returns its bytes, for whatever has no field."""
        row, places = self.rows.setdefault(id, bytearray(self.layout.size)), self.layout.places()
        for name, value in values.items():
            offset, code = places[name]
            if code.startswith("."):
                bit = int(code[1:])
                row[offset] = row[offset] & ~(1 << bit) | int(value) << bit
            else:
                struct.pack_into(f"<{code}", row, offset, value)
        return row

    def to_bytes(self) -> bytes:
        ids, size = sorted(self.rows), self.layout.size
        rows_at = 0x40 + 24 * len(ids)
        type_at = rows_at + size * len(ids)
        type_name = self.layout.type_name.encode() + b"\0"
        header = struct.pack("<I4xhH4xq21x2Bxq8x", type_at, self.data_version, len(ids), type_at, 0x85, 7, rows_at)
        table = [struct.pack("<i4xqq", id, rows_at + size * n, type_at + len(type_name)) for n, id in enumerate(ids)]
        return b"".join([header, *table, *(self.rows[id] for id in ids), type_name, b"\0\0"])


@dataclass
class RegulationDocument:
    """Elden Ring's `/regulation.bin`, already decrypted. Unlike other documents it compresses itself."""

    version: str = "11210015"
    params: dict[str, ParamDocument] = field(default_factory=dict)

    def param(self, name: str, layout: Row | None = None) -> ParamDocument:
        """The param of this name, made on first use. Give a layout for one that `ROWS` lacks."""
        if name not in self.params:
            self.params[name] = ParamDocument(layout or ROWS[name])
        return self.params[name]

    def to_binder(self) -> BinderDocument:
        """The same params as a plain binder, which is how Sekiro stores them."""
        binder = BinderDocument(self.version)
        for name, param in sorted(self.params.items()):
            binder.add(f"N:\\data\\Param\\param\\GameParam\\{name}.param", param)
        return binder

    def to_bytes(self) -> bytes:
        return dcx.compress(self.to_binder().to_bytes(), "ZSTD")


def encrypt_regulation(data: bytes, key: bytes, iv: bytes = bytes(16)) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    padding = 16 - len(data) % 16
    return iv + Cipher(algorithms.AES(key), modes.CBC(iv)).encryptor().update(data + bytes([padding]) * padding)
