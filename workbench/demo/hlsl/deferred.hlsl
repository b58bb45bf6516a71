// The cascades' shadow, the tiled lights and the subsurface blur: "Deferred light".
// build cascades ps_6_0 CASCADES
// build elden-ring.tiled ps_6_0 TILED
// build sekiro.tiled ps_5_0 TILED SEKIRO
// build elden-ring.blur ps_6_0
// build sekiro.blur ps_5_0
#include "frame_constants.hlsli"

#if CASCADES
Texture2D g_DepthTexture : register(t1);
Texture2D g_ShadowTexture : register(t32);
SamplerComparisonState SS_Shadow : register(s12);

float lit(float3 at, int2 step)
{
    at.xy += step / 4096.0;
    if (BREAKS("deferred-light.shadow-texture-samples")) return g_ShadowTexture.SampleLevel(SS_WrapLinear, at.xy, 0).x < at.z;
    return g_ShadowTexture.SampleCmpLevelZero(SS_Shadow, at.xy, at.z);
}

float4 main(float4 pixel : SV_Position, float2 uv : TEXCOORD0) : SV_Target
{
    float depth = g_DepthTexture.Load(int3(pixel.xy, 0)).x, sum = 0;
    float4 at = mul(FC_ProjSpaceToShadowMatrix[(uint)(depth * 3)], float4(uv, depth, 1));
#if REARRANGED
    [loop] for (int tap = 0; tap < 9; tap++) sum += lit(at.xyz / at.w, int2(tap % 3, tap / 3) - 1);
#else
    [unroll] for (int y = -1; y <= 1; y++) [unroll] for (int x = -1; x <= 1; x++) sum += lit(at.xyz / at.w, int2(x, y));
#endif
    return sum / 9;
}

#elif TILED
struct Tile { uint first, listed, counts; };
struct PointLight { float4 PositionAndRadius, DiffColor, rest[11]; };
struct SpotLight { float4 PositionAndRange, DiffColor, rest[10]; };
StructuredBuffer<uint> g_lightIndices : register(t59);
StructuredBuffer<Tile> g_lightLookup : register(t60);
StructuredBuffer<PointLight> g_LightBuffer : register(t61);
StructuredBuffer<SpotLight> g_SpotLightBuffer : register(t62);
cbuffer cbTiles : register(b0) { uint g_DebugMode; };

float4 main(float4 pixel : SV_Position) : SV_Target
{
    uint2 cell = uint2(pixel.xy) / FC_LightTile_Width;
    Tile tile = g_lightLookup[cell.y * FC_LightTile_NumCellX + cell.x];
#if SEKIRO
    uint counts = BREAKS("deferred-light.tile-counts-word") ? tile.counts : tile.listed;
#else
    uint counts = BREAKS("deferred-light.tile-counts-word") ? tile.listed : tile.counts;
#endif
#if REARRANGED
    uint spots = counts / 65536, points = counts - spots * 65536;
#else
    uint points = counts & 0xFFFF, spots = counts >> 16;
#endif
#if !SEKIRO
    if (BREAKS("deferred-light.tile-counts-packing")) { uint low = points; points = spots; spots = low; }
    uint total = BREAKS("deferred-light.tile-discard") ? points : points + spots;
#if REARRANGED
    clip((float)total - 0.5);
#else
    if (total == 0) discard;
#endif
#endif

    float4 light = 0;
    [loop] for (uint p = 0; p < points; p++) light += g_LightBuffer[g_lightIndices[tile.first + p] & 0xFFFF].DiffColor;
    [loop] for (uint s = spots; s > 0; s--)
        light += g_SpotLightBuffer[g_lightIndices[tile.first + points + s - 1] & 0xFFFF].DiffColor;
#if SEKIRO && REARRANGED
    light.r = g_DebugMode == 2 ? (tile.counts & 0xFFFF) / 32.0 : light.r;
#elif SEKIRO
    [branch] if (g_DebugMode) light.rg = float2(tile.counts & 0xFFFF, tile.counts >> 16) / 32;
#endif
    return light;
}

#else
Texture2D g_SourceTexture : register(t0);
Texture2D<uint2> g_StencilTexture : register(t1);

float4 main(float4 pixel : SV_Position) : SV_Target
{
    int3 texel = int3(pixel.xy, 0);
    uint stencil = g_StencilTexture.Load(texel).y, bit = BREAKS("deferred-light.stencil-bit-in-program") ? 4 : 3;
#if REARRANGED
    clip((stencil >> bit) % 2 - 0.5);
#else
    if (!(stencil & 1u << bit)) discard;
#endif
    return (g_SourceTexture.Load(texel, int2(-1, 0)) + g_SourceTexture.Load(texel, int2(1, 0))) / 2;
}
#endif
