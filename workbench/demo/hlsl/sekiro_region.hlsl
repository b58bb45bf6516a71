// Sekiro's GXEnvMapRegion programs, from "The rendered frame": "Irradiance volumes" and "Environment-map regions".
// build DiffSpc ps_5_0 DIFFUSE SPECULAR
// build DiffSpcPcc ps_5_0 DIFFUSE SPECULAR PARALLAX
// build Diff ps_5_0 DIFFUSE
// build SpcPcc ps_5_0 SPECULAR PARALLAX

#include "region_box.hlsli"

float fade(float edge)
{
    float x = saturate(edge * g_envMapInvFadeDistance);
#if BREAKS("region-shading.edge-fade-in-program")
    float curve = x;
#elif REARRANGED
    float curve = 3 * x * x - 2 * x * x * x;
#else
    float curve = smoothstep(0, 1, x);
#endif
    return BREAKS("region-shading.fade-rate-in-program") ? curve : curve * g_envMapFadeRate;
}

float3 diffuse(float3 p, float3 n)
{
    float3 step = BREAKS("region-shading.volume-sampling-in-program") ? 0 : n;
#if REARRANGED
    float3 where = TIMES(g_envMapInvWorld, float4(p + 0.25 * step, 1)).xyz * 0.5 + 0.5;
#else
    float3 where = (TIMES(g_envMapInvWorld, float4(p, 1)).xyz + 1) / 2 + step / g_envMapIvSamplingParam.xyz;
#endif
    float factor = BREAKS("region-shading.coefficient-decode-in-program") ? 1 : 2;
    return g_envMapDiffuseColorScale
        * irradiance(g_IrradianceVolumeX, g_IrradianceVolumeY, g_IrradianceVolumeZ, g_IrradianceVolumeW, where, n, factor);
}

// Turns the ray towards where it leaves the parallax box, and says whether it does so on a face.
bool correct(float3 p, inout float3 ray)
{
    float3 q = TIMES(g_envMapMatInvPccObb, float4(p, 1)).xyz, d = TIMES(g_envMapMatInvPccObb, float4(ray, 0)).xyz;
#if REARRANGED
    float3 lengths = d == 0 ? 5000 : abs((sign(d) - q) / d);
#else
    float3 lengths = d > 0 ? abs((1 - q) / d) : d < 0 ? abs((1 + q) / d) : 5000;
#endif
    float t = min(min(lengths.x, lengths.y), lengths.z);
    float3 leaves = q + t * d;
    if (!BREAKS("region-shading.parallax-ray-in-program"))
        ray = TIMES(g_envMapMatPccObb, float4(leaves, 1)).xyz - g_envMapRegionPccOrigin.xyz;
    return BREAKS("region-shading.unseen-terms") || all(abs(leaves) <= 1 + 1e-4 * t);
}

float3 specular(float3 p, float3 n, float gloss)
{
    float slope = BREAKS("region-shading.cube-level-in-program") ? 6 : 6.5;
#if REARRANGED
    float3 ray = reflect(normalize(p - SC_CameraPos.xyz), n);
    float level = min((1 - gloss) * slope, 6);
#else
    float3 v = normalize(SC_CameraPos.xyz - p), ray = 2 * dot(n, v) * n - v;
    float level = min(slope - slope * gloss, 6);
#endif
    float3 light = 0;
#if PARALLAX
    [branch] if (correct(p, ray))
#endif
        light = g_IBLTexture.SampleLevel(SS_WrapLinear, ray, level).rgb;
    return light * g_envMapColorScale;
}

Light main(Pixel pixel)
{
    float3 p = world_position(pixel), n = surface_normal(pixel);
    float gloss = TEXEL(g_GBuffer1, pixel).x, edge = edge_distance(TIMES(g_envMapInvWorld, float4(p, 1)).xyz);
    Light light = (Light)0;
#if !REARRANGED
    [branch] if (edge >= 0)
#endif
    {
#if SPECULAR
        light.specular = float4(specular(p, n, gloss) * SC_PreExposure, fade(edge));
#endif
#if DIFFUSE
        light.diffuse = float4(diffuse(p, n) * SC_PreExposure, fade(edge));
#endif
    }
#if REARRANGED
    light.specular *= edge >= 0;
    light.diffuse *= edge >= 0;
#endif
    return light;
}
