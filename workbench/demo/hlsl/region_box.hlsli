// A region's box and its first state, which both games have.

#include "region_inputs.hlsli"

cbuffer cbEnvMapRegion : register(b3)
{
    float4x4 g_envMapWorld;
    float4x4 g_envMapInvWorld;
    float4 g_envMapDrawAreaExtents;
    float g_envMapColorScale;
    float g_envMapFadeDistance;
    float g_envMapInvFadeDistance;
    float4x4 g_envMapMatPccObb;
    float4x4 g_envMapMatInvPccObb;
    float4 g_envMapRegionPccOrigin;
    float g_envMapFadeRate;
    float g_envMapDiffuseColorScale;
    float g_envMapInterpRatio;
    float4 g_envMapIvSamplingParam;
#if ELDEN_RING
    float4 unused[10];
    float g_envMapMipmapLevelNum0;
    float g_envMapMipmapLevelNum1;
    float4 g_ivShLuminance0;
    float4 g_ivShLuminance1;
#endif
};

TextureCube g_IBLTexture : register(t25);
Texture3D g_IrradianceVolumeX : register(t27);
Texture3D g_IrradianceVolumeY : register(t28);
Texture3D g_IrradianceVolumeZ : register(t29);
Texture3D g_IrradianceVolumeW : register(t30);

float edge_distance(float3 local)
{
#if REARRANGED
    float3 gaps = g_envMapDrawAreaExtents.xyz - abs(local) * g_envMapDrawAreaExtents.xyz;
#else
    float3 gaps = (1 - abs(local)) * g_envMapDrawAreaExtents.xyz;
#endif
    return min(gaps.x, min(gaps.y, gaps.z));
}

float3 coefficient(Texture3D volume, float3 where, float factor)
{
    float4 texel = volume.SampleLevel(SS_ClampLinear, where, 0);
#if REARRANGED
    return (texel.rgb * factor - 0.5 * factor) * exp2(texel.a * 20 - 10);
#else
    return (texel.rgb - 0.5) * factor * exp2((texel.a - 0.5) * 20);
#endif
}

float3 irradiance(Texture3D xs, Texture3D ys, Texture3D zs, Texture3D ws, float3 where, float3 n, float factor)
{
    float3 x = coefficient(xs, where, factor), y = coefficient(ys, where, factor);
    float3 z = coefficient(zs, where, factor), w = coefficient(ws, where, factor);
#if REARRANGED
    return max(mul(float4(n, 1), float4x3(x, y, z, w)), 0);
#else
    return max(x * n.x + y * n.y + z * n.z + w, 0);
#endif
}
