"""How Sekiro turns the regions' summed light into ambient light: occlusion, the ambient BRDF and reflections.

Source: "The rendered frame", on `GXLightDeferredAOWithSsr` and `GXLightComposite`. Colours have channels last; a value
for each pixel, such as gloss, has no channel axis.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.models.sampling import sample

SSR_TOP_LEVEL = 5


def occlusion(shadow_texels: ArrayLike) -> NDArray:
    """The ambient occlusion: the product of two channels.

    Parameters
    ----------
    shadow_texels
        Texels of `g_ShadowTexture`, whose first two channels count.
    """
    return np.asarray(shadow_texels, float)[..., :2].prod(axis=-1)


def reflectance(gbuffer3: ArrayLike, *, squared: bool = True) -> NDArray:
    """f0, the square of a colour in the G-buffer.

    Parameters
    ----------
    gbuffer3, squared
        Texels of `GBuffer3`. `squared=False` is the rival.
    """
    return np.asarray(gbuffer3, float)[..., :3] ** (2 if squared else 1)


def environment_brdf(
    table: ArrayLike, n_dot_v: ArrayLike, gloss: ArrayLike, f0: ArrayLike, *, swapped: bool = False
) -> NDArray:
    """`f0 A + B`.

    Parameters
    ----------
    table, n_dot_v, gloss
        (A, B) is the table's sample at u = |n.v| and v = gloss.
    f0, swapped
        As from `reflectance`. `swapped=True` is the rival.

    Examples
    --------
    >>> environment_brdf([[[0.5, 0.25]]], 1, 1, [1, 0.5, 0]).tolist()
    [0.75, 0.5, 0.25]
    """
    texels = sample(table, np.stack(np.broadcast_arrays(np.abs(n_dot_v), gloss), axis=-1))
    a, b = texels[..., 0:1], texels[..., 1:2]
    return np.asarray(f0) * b + a if swapped else np.asarray(f0) * a + b


def ssr_level(gloss: ArrayLike, scale: float, bias: float) -> NDArray:
    """The level at which screen-space reflections are sampled.

    Parameters
    ----------
    gloss, scale, bias
        `g_GBuffer1.x`, cb0[20].w and cb0[21].x.
    """
    return SSR_TOP_LEVEL * np.clip((1 - np.asarray(gloss, float)) * scale + bias, 0, 1)


def ssr_weight(f0: ArrayLike, threshold: float, depth_fade: ArrayLike = 1) -> NDArray:
    """k, the share given to screen-space reflections.

    Parameters
    ----------
    f0, threshold
        As from `reflectance`, and cb0[20].z.
    depth_fade
        An upper limit, whose formula is not published.
    """
    return np.minimum(np.clip(np.max(f0, axis=-1) * 10 - threshold, 0, 1), depth_fade)


def diffuse(diffuse_sum: ArrayLike, ao: ArrayLike) -> NDArray:
    """The ambient pass's diffuse light.

    Parameters
    ----------
    diffuse_sum, ao
        The regions' summed diffuse light, and the `occlusion`.
    """
    return np.asarray(diffuse_sum, float) * np.asarray(ao)[..., None]


def specular(
    specular_sum: ArrayLike, brdf: ArrayLike, ao: ArrayLike, ssr: ArrayLike = (0, 0, 0, 0), k: ArrayLike = 0
) -> NDArray:
    """The ambient pass's specular light: `AO (sum x brdf x (1 - k ssr.a) + brdf x ssr.rgb x k)`.

    Parameters
    ----------
    specular_sum, brdf, ao
        The regions' summed specular light, the `environment_brdf` and the `occlusion`.
    ssr, k
        The RGBA sampled at `ssr_level`, and the `ssr_weight`.
    """
    reflected, share = np.asarray(ssr, float), np.asarray(k)[..., None]
    incoming = np.asarray(specular_sum) * (1 - share * reflected[..., 3:]) + reflected[..., :3] * share
    return np.asarray(ao)[..., None] * np.asarray(brdf) * incoming


def composite(diffuse_light: ArrayLike, albedo: ArrayLike, specular_light: ArrayLike) -> NDArray:
    """The lit surface: diffuse light times albedo, plus specular light.

    Parameters
    ----------
    diffuse_light, albedo, specular_light
        Colours of the same shape.
    """
    return np.asarray(diffuse_light, float) * np.asarray(albedo) + np.asarray(specular_light)
