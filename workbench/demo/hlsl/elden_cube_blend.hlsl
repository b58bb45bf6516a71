// GXEnvMapRegion_CopyCubeToCubeLerp, from "The rendered frame": "Across recorded frames" and "Environment-map regions".
// build blend cs_6_0

cbuffer cbCubeBlend : register(b0)
{
#if REARRANGED
    float4 g_Blend;
#define RATE g_Blend.z
#else
    uint g_Size;
    float g_BlendRate;
#define RATE g_BlendRate
#endif
};

TextureCube g_First : register(t0);
TextureCube g_Second : register(t1);
SamplerState SS_ClampLinear : register(s9);
RWTexture2DArray<float3> g_Level0 : register(u0);
RWTexture2DArray<float3> g_Level1 : register(u1);
RWTexture2DArray<float3> g_Level2 : register(u2);
RWTexture2DArray<float3> g_Level3 : register(u3);
RWTexture2DArray<float3> g_Level4 : register(u4);
RWTexture2DArray<float3> g_Level5 : register(u5);
RWTexture2DArray<float3> g_Level6 : register(u6);
RWTexture2DArray<float3> g_Level7 : register(u7);

float3 direction(uint3 id, uint size)
{
    float2 at = (id.xy + 0.5) / size * 2 - 1;
    float side = id.z & 1 ? -1 : 1;
    return id.z < 2 ? float3(side, -at.y, -side * at.x) : id.z < 4 ? float3(at.x, side, side * at.y) : float3(side * at.x, -at.y, side);
}

void blend(RWTexture2DArray<float3> target, uint3 id, uint size, uint k)
{
    float level = BREAKS("env-regions.working-cube-mips-in-program") ? 0 : k;
    if (max(id.x, id.y) < size >> k)
    {
        float3 ray = direction(id, size >> k);
        float3 first = g_First.SampleLevel(SS_ClampLinear, ray, level).rgb;
        float3 second = g_Second.SampleLevel(SS_ClampLinear, ray, level).rgb;
#if BREAKS("env-regions.lerpdiff-is-preblend")
        target[id] = first + second * RATE;
#elif REARRANGED
        target[id] = second * RATE + first * (1 - RATE);
#else
        target[id] = lerp(first, second, RATE);
#endif
    }
}

#if REARRANGED
[numthreads(16, 4, 1)]
#else
[numthreads(8, 8, 1)]
#endif
void main(uint3 id : SV_DispatchThreadID)
{
#if REARRANGED
    uint size, height;
    g_First.GetDimensions(size, height);
#else
    uint size = g_Size;
#endif
    blend(g_Level0, id, size, 0);
    blend(g_Level1, id, size, 1);
    blend(g_Level2, id, size, 2);
    blend(g_Level3, id, size, 3);
    blend(g_Level4, id, size, 4);
    blend(g_Level5, id, size, 5);
    blend(g_Level6, id, size, 6);
    blend(g_Level7, id, size, 7);
}
