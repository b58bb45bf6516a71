"""Where Elden Ring's weather, map and drawing params keep the fields that the claims read.

Names are the community's (Paramdex). Offsets were checked on regulation 1.12.1.
"""

from workbench.formats.paramdef import Field, Layout


def _run(kind: str, offset: int, names: str) -> list[Field]:
    """Fields of one type, side by side."""
    return [Field(name, kind, offset + place * int(kind[1:]) // 8) for place, name in enumerate(names.split())]


def _numbered(kind: str, offset: int, stem: str, count: int) -> list[Field]:
    return _run(kind, offset, " ".join(f"{stem}{number}" for number in range(count)))


_DISABLED = Field("disableParam_NT", "u8", 0, bits=1)

BUILT_IN = {
    "WeatherParam": Layout(
        "WEATHER_PARAM_ST",
        68,
        (
            *_run("s32", 0, "SfxId WindSfxId GroundHitSfxId SoundId"),
            Field("WetTime", "f32", 0x10),
            *_run("u32", 0x14, "GparamId NextLotIngameSecondsMin NextLotIngameSecondsMax"),
            *_numbered("s32", 0x20, "WetSpEffectId0", 5),
            *_run("s32", 0x34, "SfxIdInoor SfxIdOutdoor"),
            *_run("f32", 0x3C, "aiSightRate DistViewWeatherGparamOverrideWeight"),
        ),
    ),
    "WeatherLotParam": Layout(
        "WEATHER_LOT_PARAM_ST",
        82,
        (
            _DISABLED,
            *_numbered("s16", 4, "weatherType", 16),
            *_numbered("u16", 36, "lotteryWeight", 16),
            *_run("u8", 68, "timezoneLimit timezoneStartHour timezoneStartMinute timezoneEndHour timezoneEndMinute"),
        ),
    ),
    "WeatherAssetCreateParam": Layout(
        "WEATHER_ASSET_CREATE_PARAM_ST",
        64,
        (
            *_run("u32", 0, "AssetId SlotNo"),
            Field("CreateConditionType", "u8", 8),
            *_run("s16", 0xC, "TransitionSrcWeather TransitionDstWeather ElapsedTimeCheckweather"),
            *_run("f32", 0x14, "ElapsedTime CreateDelayTime"),
            Field("CreateProbability", "u32", 0x1C),
            *_run("f32", 0x20, "LifeTime FadeTime EnableCreateTimeMin EnableCreateTimeMax"),
            *_numbered("s16", 0x30, "CreatePoint", 4),
            *_numbered("s8", 0x38, "CreateAssetLimitId", 4),
        ),
    ),
    "WeatherAssetReplaceParam": Layout(
        "WEATHER_ASSET_REPLACE_PARAM_ST",
        64,
        (
            Field("mapId", "u32", 0),
            Field("TransitionSrcWeather", "s16", 4),
            Field("isFireAsh", "u8", 8),
            *_numbered("s32", 0x10, "AssetId", 8),
            *_numbered("s8", 0x38, "CreateAssetLimitId", 4),
        ),
    ),
    "GparamRefSettings": Layout("GPARAM_REF_SETTINGS_PARAM_ST", 32, (_DISABLED, Field("RefTargetMapId", "s32", 4))),
    "MapDefaultInfoParam": Layout(
        "MAP_DEFAULT_INFO_PARAM_ST",
        64,
        (
            _DISABLED,
            Field("EnableFastTravelEventFlagId", "u32", 4),
            Field("WeatherLotTimeOffsetIngameSeconds", "s32", 8),
            Field("WeatherCreateAssetLimitId", "s8", 0xC),
            *_run("u8", 0xD, "MapAiSightType SoundIndoorType"),
            Field("ReverbDefaultType", "s8", 0xF),
            *_run("s16", 0x10, "BgmPlaceInfo EnvPlaceInfo"),
            Field("MapAdditionalSoundBankId", "s32", 0x14),
            Field("MapHeightForSound", "s16", 0x18),
            Field("IsEnableBlendTimezoneEnvmap", "u8", 0x1A),
            Field("OverrideGIResolution_XSS", "s8", 0x1B),
            *_run("f32", 0x1C, "MapLoHiChangeBorderDist_XZ MapLoHiChangeBorderDist_Y MapLoHiChangePlayDist"),
            Field("MapAutoDrawGroupBackFacePixelNum", "u32", 0x28),
            Field("PlayerLigntScale", "f32", 0x2C),
            *_run("u8", 0x30, "IsEnableTimezonnePlayerLigntScale isDisableAutoCliffWind"),
            Field("OpenChrActivateThreshold", "s16", 0x32),
            Field("MapMimicryEstablishmentParamId", "s32", 0x34),
            Field("OverrideGIResolution_XSX", "s8", 0x38),
        ),
    ),
    "CutsceneTimezoneConvertParam": Layout(
        "CUTSCENE_TIMEZONE_CONVERT_PARAM_ST", 8, (*_run("f32", 0, "SrcTimezoneStart DstCutscenTime"),)
    ),
    "AssetEnvironmentGeometryParam": Layout(
        "ASSET_GEOMETORY_PARAM_ST",
        320,
        (
            Field("refDrawParamId", "s32", 8),
            # "The rendered frame" finds isSkydomeFlag on one asset only. That holds for the next bit: read both.
            Field("isSkydomeFlag", "u8", 0x3C, first_bit=2, bits=1),
            Field("isAnimPauseOnRemoPlay", "u8", 0x3C, first_bit=3, bits=1),
        ),
    ),
    "PartsDrawParam": Layout(
        "PARTS_DRAW_PARAM_ST",
        144,
        (
            Field("drawDist", "f32", 0x34),
            Field("isNoFarClipDraw", "u8", 0x4F),
            *_run("u8", 0x52, "isTraceCameraXZ isSkydomeDrawPhase"),
        ),
    ),
}
