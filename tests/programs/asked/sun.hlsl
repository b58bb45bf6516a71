// A deferred light, with one instance of each thing that the questions look for.
struct LightSet { float4 Vec_0; float4 Col; float4 rest[12]; };
struct Tile { uint pointStart; uint spotStart; uint counts; };

cbuffer cbLight : register(b5) { float4 g_Ambient[3]; float4 g_Unused; LightSet sets[2]; };
cbuffer cbScene : register(b8) {
    float4x4 g_Cascade;
    float3 g_Exposure;
    float g_Time;
    float2 g_InverseSize;
    uint g_Debug;
};

Texture2D<float4> g_GBuffer : register(t2);
Texture2D<float> g_Shadow : register(t32);
StructuredBuffer<Tile> g_Tiles : register(t60);
StructuredBuffer<float4> g_Points : register(t61);
StructuredBuffer<float4> g_Spots : register(t62);
SamplerState g_Point : register(s8);
SamplerComparisonState g_Compare : register(s12);

struct Output { float4 light : SV_Target0; float4 ambient : SV_Target1; float4 spare : SV_Target2; };

Output main(float4 position : SV_Position, float3 world : TEXCOORD0) {
    Tile tile = g_Tiles[uint(position.x) / 16];
    uint points = tile.counts & 0xFFFF, spots = tile.counts >> 16;
    if (points + spots == 0) discard;

    float4 stored = g_GBuffer.Load(int3(position.xy, 0));
    uint chosen = uint(stored.a * 255);
    float sharpness = sqrt(1 - 0.075 / sets[chosen].Vec_0.w);
    float3 cascade = mul(g_Cascade, float4(world, 1)).xyz;
    float shadow = g_Shadow.Sample(g_Point, position.xy * g_InverseSize);
    shadow *= g_Shadow.SampleCmpLevelZero(g_Compare, cascade.xy, cascade.z);

    float3 light = sets[chosen].Col.rgb * sharpness * shadow;
    [loop] for (uint p = 0; p < points; p++) light += g_Points[tile.pointStart + p].rgb;
    [loop] for (uint s = 0; s < spots; s++) light += g_Spots[tile.spotStart + s].rgb;

    Output output;
    float fade = saturate(world.y);
    output.light = float4(light * g_Exposure.z, fade);
    output.ambient.a = fade;
    [unroll] for (int c = 0; c < 3; c++) output.ambient[c] = max(dot(g_Ambient[c], float4(stored.xyz, 1)), 0);
    output.spare = float4(0, 0, 0, 0.5);
    [branch] if (g_Debug) {
        uint word = g_Tiles[7].spotStart;
        output.spare.xy = float2(word & 8, word >> 4);
    }
    return output;
}
