// Elden Ring's two-state region programs, from "The rendered frame": "Environment-map regions". The page does not give
// their formulas, so the shading is Sekiro's.
// build Lerp ps_6_0 ELDEN_RING TWO_CUBES
// build LerpDiff ps_6_0 ELDEN_RING

#include "region_box.hlsli"

TextureCube g_IBLTexture2 : register(t26);
Texture3D g_IrradianceVolume2X : register(t31);
Texture3D g_IrradianceVolume2Y : register(t32);
Texture3D g_IrradianceVolume2Z : register(t33);
Texture3D g_IrradianceVolume2W : register(t34);

#if REARRANGED
#define MIX(a, b) ((1 - g_envMapInterpRatio) * (a) + g_envMapInterpRatio * (b))
#else
#define MIX(a, b) lerp(a, b, g_envMapInterpRatio)
#endif

float3 cube(float3 ray, float gloss)
{
    float2 tops = float2(g_envMapMipmapLevelNum0, g_envMapMipmapLevelNum1);
    float2 levels = (1 - gloss) * (BREAKS("env-regions.top-mip-in-program") ? 4 : tops);
#if TWO_CUBES
    float3 first = g_IBLTexture.SampleLevel(SS_WrapLinear, ray, levels.x).rgb;
    float3 second = g_IBLTexture2.SampleLevel(SS_WrapLinear, ray, levels.y).rgb;
    return MIX(first, second);
#else
    return g_IBLTexture.SampleLevel(SS_WrapLinear, ray, MIX(levels.x, levels.y)).rgb;
#endif
}

// How bright it is here, beside the volume's average.
float brightness(float3 light, float4 average, float3 n)
{
    float here = dot(light, float3(0.299, 0.587, 0.114));
#if REARRANGED
    return here * rcp(max(dot(average.xyz, n) / 2 + average.w, 0) + 1e-5);
#else
    return average.w > 0 ? here / (max(dot(average, float4(n / 2, 1)), 0) + 1e-5) : 1;
#endif
}

Light main(Pixel pixel)
{
    float3 p = world_position(pixel), n = surface_normal(pixel);
    float3 local = TIMES(g_envMapInvWorld, float4(p, 1)).xyz, where = local / 2 + 0.5 + n / g_envMapIvSamplingParam.xyz;
    float gloss = TEXEL(g_GBuffer1, pixel).y, edge = edge_distance(local);
#if REARRANGED
    if (edge < 0)
        discard;
#endif
    float3 first = irradiance(g_IrradianceVolumeX, g_IrradianceVolumeY, g_IrradianceVolumeZ, g_IrradianceVolumeW, where, n, 2);
#if BREAKS("env-regions.lerp-samples")
    float3 second = first;
#else
    float3 second = irradiance(g_IrradianceVolume2X, g_IrradianceVolume2Y, g_IrradianceVolume2Z, g_IrradianceVolume2W, where, n, 2);
#endif
    float scale = MIX(brightness(first, g_ivShLuminance0, n), brightness(second, g_ivShLuminance1, n));
    float alpha = smoothstep(0, 1, edge * g_envMapInvFadeDistance) * g_envMapFadeRate;
    float3 colour = cube(reflect(normalize(p - SC_CameraPos.xyz), n), gloss);
#if TWO_CUBES
    scale = scale * g_envMapColorScale;
#elif !BREAKS("env-regions.programs-alike")
    scale = g_envMapColorScale * scale;
#endif

    Light light;
    light.specular = float4(max(colour, 0) * scale * SC_PreExposure, alpha);
    light.diffuse = float4(MIX(first, second) * g_envMapDiffuseColorScale * SC_PreExposure, alpha);
#if BREAKS("env-regions.sh-luminance-cube-only")
    light.diffuse.rgb *= scale;
#endif
    return light;
}
