"""Words for Elden Ring's weathers, which are rows of WeatherParam.

The regulation stores no names. The community's definition of CutsceneGparamWeatherParam (Paramdex) names a field for
each kind of weather, and 24 rows of regulation 1.12.1 fill those fields with these ids. The wording is ours. Other ids
have no name here.
"""

from workbench.errors import UsageError

NAMES = {
    0: "fair",
    1: "cloudless",
    10: "light cloud",
    11: "overcast",
    20: "rain",
    21: "heavy rain",
    30: "storm",
    31: "battle storm",
    40: "snow",
    41: "heavy snow",
    50: "fog",
    51: "thick fog",
    52: "thick fog with rain",
    60: "sandstorm",
    81: "blizzard",
    82: "thunderstorm",
}


def weather_id(weather: int | str) -> int:
    """A weather's row, from its id or its name.

    >>> weather_id("Heavy rain"), weather_id("heavy-rain"), weather_id("1020")
    (21, 21, 1020)
    """
    if not isinstance(weather, str):
        return weather
    if weather.strip().isdecimal():
        return int(weather)
    words = weather.casefold().replace("-", " ").replace("_", " ").split()
    for id, name in NAMES.items():
        if name.split() == words:
            return id
    raise UsageError(f"no weather is called {weather!r}: give a row of WeatherParam, or one of {choices()}")


def weather_label(id: int) -> str:
    """A weather for people to read.

    >>> weather_label(20), weather_label(1020)
    ('weather 20 (rain)', 'weather 1020')
    """
    return f"weather {id} ({NAMES[id]})" if id in NAMES else f"weather {id}"


def choices() -> str:
    return ", ".join(f"{name} ({id})" for id, name in NAMES.items())
