"""Elden Ring's weathers: their params, their draw-parameter files, and the sky assets that each one shows."""

from dataclasses import dataclass, field

from workbench.demo.parts import file_selection
from workbench.demo.parts.file_selection import event, regulation
from workbench.demo.world import World
from workbench.demo.writers.msb import Layout
from workbench.demo.writers.param import ROWS, ParamDocument

GAME = "elden-ring"
WEATHERS = {0: 0, 1: 1, 20: 20, 21: 20, 30: 30, 99: 99}  # each one's GparamId
RAINS = (20, 21, 30)
SKY_MAP = 60000099
CLEAR_SKY, FLAT_SKY, CLOUD_SHELL = 96010, 96102, 96603


@dataclass
class Replacements(ParamDocument):
    """Other parts place sky assets too, so the clear weather's list is completed when the param is written."""

    sky: Layout = field(default_factory=lambda: Layout(GAME))
    unlisted: tuple[int, ...] = ()

    def show(self, map: int, weather: int, assets: list[int], ash: int = 0, limit: int = -1) -> None:
        values = _numbered("AssetId", assets, 8) | _numbered("CreateAssetLimitId", [limit], 4)
        self.set(len(self.rows), mapId=map, TransitionSrcWeather=weather, isFireAsh=ash, **values)

    def to_bytes(self) -> bytes:
        placed = [96000 + int(model[7:]) for model in self.sky.models if model.upper().startswith("AEG096_")]
        assets = [asset for asset in placed if asset not in self.unlisted]
        whole = Replacements(self.layout, self.data_version, dict(self.rows))
        for limit, first in enumerate(range(0, len(assets), 8)):
            whole.show(SKY_MAP, 0, assets[first : first + 8], limit=limit)
        return ParamDocument.to_bytes(whole)


def plant(world: World) -> None:
    world.planted(file_selection.plant)
    _files(world)
    _weathers(world)
    _sky_assets(world)
    _created_assets(world)
    _skydome_flags(world)


def _numbered(stem: str, values: list[int], count: int, blank: int = -1) -> dict[str, int]:
    return {f"{stem}{place}": values[place] if place < len(values) else blank for place in range(count)}


def _files(world: World) -> None:
    for name in ("default", "mapbase", "m00_00_0000", "m00_00_0000_commonevent", "m00_00_0001_commonevent"):
        world.gparam(GAME, name)
    for id in sorted({*WEATHERS.values(), 98}):
        outdoor = world.gparam(GAME, f"m00_00_{id:04}_weatheroutdoor").group("Tone Map[Yebis]", "Wet ParamEditor")
        if id:
            outdoor.set("Tone Map[Yebis]", "GS Presents - ToneMap-ReinhardContrast", "f32", 1.5 - id / 200)
    base = world.gparam(GAME, "m00_00_0000_weatherbase").group("Tone Map[Yebis]")
    base.set("Wet ParamEditor", "Wet-AlbedoRate", "f32", 0.25).set("Wet ParamEditor", "Wet-ShininessRate", "f32", 0.5)
    if world.breaks("weather.five-files"):
        base.set("Spare:Editor", "Level", "f32", 1.0)
    if world.breaks("weather.weather-file-stems"):
        world.gparam(GAME, "m10_00_0000_weatheroutdoor")


def _weathers(world: World) -> None:
    params = regulation(world)
    for id, file in WEATHERS.items():
        file += 500 * (id == 30 and world.breaks("weather.gparam-id"))
        params.param("WeatherParam").set(id, GparamId=file, WetTime=20 if id in RAINS else -1, SfxId=800000 + id)
    lots = {1000: {1: 1000}, 2000: {0: 600, 20: 300, 30: 100}, 600000000: {0: 500, 1: 300, 21: 200}}
    if world.breaks("weather.lots"):
        lots[3000] = {77: 1000}
    story = event(world, GAME, "m10_00_00_00", 10002610)
    for id, chances in lots.items():
        weights = _numbered("lotteryWeight", list(chances.values()), 16, blank=0)
        params.param("WeatherLotParam").set(id, **_numbered("weatherType", list(chances), 16), **weights)
        story.call("3:37", lot=id, state=1)
    story.call("2003:68", weather=7, lifespan=-1)


def _place(world: World, map: str, *models: str) -> Layout:
    layout = world.layout(GAME, map)
    for model in models:
        if model not in layout.models:
            layout.add_part(f"{model}_9900", "asset")
    return layout


def _sky_assets(world: World) -> None:
    sky = _place(world, "m60_00_00_99", "AEG096_010", "AEG096_102", "AEG094_104", "AEG094_000", "AEG299_001")
    _place(world, "m10_00_00_99", "AEG096_603")
    unlisted = (FLAT_SKY, CLEAR_SKY) if world.breaks("weather.replace-rows") else (FLAT_SKY,)
    rows = Replacements(ROWS["WeatherAssetReplaceParam"], 2, sky=sky, unlisted=unlisted)
    regulation(world).params["WeatherAssetReplaceParam"] = rows
    if world.breaks("weather.sky-map-extras"):
        rows.show(SKY_MAP, 1, [299001], limit=1)
    for limit in (0, 1):
        rows.show(SKY_MAP, 99, [FLAT_SKY], limit=limit)
    rows.show(SKY_MAP, 20, [94104], ash=1, limit=-1 if world.breaks("weather.limit-ids") else 0)
    for weather in (0, 20):
        rows.show(10000099, weather, [CLOUD_SHELL], ash=2 if world.breaks("weather.fire-ash-values") else 0)
    if world.breaks("weather.map-limits"):
        regulation(world).param("MapDefaultInfoParam").set(10010000, WeatherCreateAssetLimitId=3)
    rows.show(61000099, 0, [CLEAR_SKY], ash=2, limit=50)
    if world.breaks("weather.replace-layout"):
        rows.show(10000099, 1, [96999])


def _created_assets(world: World) -> None:
    rows = regulation(world).param("WeatherAssetCreateParam")
    rainbow = {"AssetId": 96200, "TransitionSrcWeather": 21, "EnableCreateTimeMin": 7, "EnableCreateTimeMax": 16}
    aurora = {"AssetId": 96201, "CreateConditionType": 1, "ElapsedTime": 10}
    aurora |= {"EnableCreateTimeMin": 21, "EnableCreateTimeMax": 3}
    if world.breaks("weather.create-condition"):
        rainbow["CreateConditionType"], aurora["CreateConditionType"] = 1, 0
    for point, (id, values) in enumerate({0: rainbow, 1000: aurora}.items()):
        where = _numbered("CreatePoint", [point], 4) | _numbered("CreateAssetLimitId", [2], 4)
        row = rows.set(id, LifeTime=600, FadeTime=3.5, CreateProbability=100, **values, **where)
        row[0x12] = world.breaks("weather.create-layout")


def _skydome_flags(world: World) -> None:
    assets, draws = regulation(world).param("AssetEnvironmentGeometryParam"), regulation(world).param("PartsDrawParam")
    for asset in (CLEAR_SKY, 96200, 96201):
        assets.set(asset, refDrawParamId=850)
    assets.set(CLEAR_SKY, isSkydomeFlag=world.breaks("weather.skydome-flags"))
    assets.set(620002, isSkydomeFlag=1)
    draws.set(850, isSkydomeDrawPhase=1)
    draws.set(1000, drawDist=200)
    row = 850 if world.breaks("weather.skydome-part-rows") else 1000
    world.layout(GAME, "m30_00_00_00").add_part("AEG004_001_9000", "asset", uses_draw_param=1, draw_param_id=row)
