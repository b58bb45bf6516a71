"""How Sekiro turns the regions' summed light into ambient light: occlusion, the ambient BRDF and reflections.

Source: "The rendered frame", on `GXLightDeferredAOWithSsr` and `GXLightComposite`. Colours have channels last; a value
for each pixel, such as gloss, has no channel axis.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.models.sampling import sample

SSR_TOP_LEVEL = 5


def occlusion(shadow_texels: ArrayLike) -> NDArray:
    """The product of the first two channels of `g_ShadowTexture`."""
    return np.asarray(shadow_texels, float)[..., :2].prod(axis=-1)


def reflectance(gbuffer3: ArrayLike, *, squared: bool = True) -> NDArray:
    """f0, the square of `GBuffer3.rgb`. `squared=False` is the rival."""
    return np.asarray(gbuffer3, float)[..., :3] ** (2 if squared else 1)


def environment_brdf(
    table: ArrayLike, n_dot_v: ArrayLike, gloss: ArrayLike, f0: ArrayLike, *, swapped: bool = False
) -> NDArray:
    """`f0 A + B`, with (A, B) from the table at u = |n.v| and v = gloss. `swapped=True` is the rival."""
    texels = sample(table, np.stack(np.broadcast_arrays(np.abs(n_dot_v), gloss), axis=-1))
    a, b = texels[..., 0:1], texels[..., 1:2]
    return np.asarray(f0) * b + a if swapped else np.asarray(f0) * a + b


def ssr_level(gloss: ArrayLike, scale: float, bias: float) -> NDArray:
    """The level at which screen-space reflections are sampled. `scale` is cb0[20].w and `bias` is cb0[21].x."""
    return SSR_TOP_LEVEL * np.clip((1 - np.asarray(gloss, float)) * scale + bias, 0, 1)


def ssr_weight(f0: ArrayLike, threshold: float, depth_fade: ArrayLike = 1) -> NDArray:
    """k, the share given to screen-space reflections. `threshold` is cb0[20].z; the fade's formula is not published."""
    return np.minimum(np.clip(np.max(f0, axis=-1) * 10 - threshold, 0, 1), depth_fade)


def diffuse(diffuse_sum: ArrayLike, ao: ArrayLike) -> NDArray:
    return np.asarray(diffuse_sum, float) * np.asarray(ao)[..., None]


def specular(
    specular_sum: ArrayLike, brdf: ArrayLike, ao: ArrayLike, ssr: ArrayLike = (0, 0, 0, 0), k: ArrayLike = 0
) -> NDArray:
    """`AO (sum x brdf x (1 - k ssr.a) + brdf x ssr.rgb x k)`, where `ssr` is the RGBA sampled at `ssr_level`."""
    reflected, share = np.asarray(ssr, float), np.asarray(k)[..., None]
    incoming = np.asarray(specular_sum) * (1 - share * reflected[..., 3:]) + reflected[..., :3] * share
    return np.asarray(ao)[..., None] * np.asarray(brdf) * incoming


def composite(diffuse_light: ArrayLike, albedo: ArrayLike, specular_light: ArrayLike) -> NDArray:
    return np.asarray(diffuse_light, float) * np.asarray(albedo) + np.asarray(specular_light)
