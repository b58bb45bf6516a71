// Sekiro's fog, from "The rendered frame": "Volumetric fog". The page gives neither the names nor the solve's formula,
// which are those that the checks assume.
// build WriteInScatteringPreShadowed cs_5_0 WRITE
// build SolveVolumetricFog cs_5_0

cbuffer CB_SHADER_COMMON_PARAM : register(b0)
{
    uint4 VolumeSize : packoffset(c0);
    float4 DepthRangeInfo : packoffset(c2);
    float4 LogDepthRangeInfo : packoffset(c3);
    float4 PreComputed : packoffset(c4);
    float2 ViewTangent : packoffset(c9);
    float4 g_HeightFactor : packoffset(c10);
    float4 Global : packoffset(c11);
    float3 AmbientColor : packoffset(c12);
    float4 g_HeightFogParam : packoffset(c13);
    float3 ExtinctionScale : packoffset(c35);
    bool EnableAnalyticalFog : packoffset(c36.z);
};

RWTexture3D<float4> rwFog : register(u0);
RWTexture3D<uint> rwLocalDensityAcc : register(u1);
RWTexture3D<uint> rwLocalLightRGAcc : register(u2);

float depth_of(float slice)
{
    return exp2(LogDepthRangeInfo.x + slice / VolumeSize.z * LogDepthRangeInfo.z);
}

uint pack(float low, float high)
{
    return f32tof16(low) | f32tof16(high) << 16;
}

#if WRITE
float profile(float h)
{
#if BREAKS("volumetric-fog.density-in-program")
    return exp(-abs(h));
#elif REARRANGED
    return 1 - sign(h) * (1 - exp(-abs(h)));
#else
    return h >= 0 ? exp(-abs(h)) : 2 - exp(-abs(h));
#endif
}

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (any(id >= VolumeSize.xyz))
        return;
    float2 across = ((id.xy + 0.5) / VolumeSize.xy * float2(2, -2) + float2(-1, 1)) * ViewTangent;
    float3 in_view = float3(across, 1) * (depth_of(id.z + 0.5) - DepthRangeInfo.w);
    float density = Global.x + g_HeightFogParam.y * profile(dot(float4(in_view, 1), g_HeightFactor) * g_HeightFogParam.x);
#if REARRANGED
    density += f16tof32(rwLocalDensityAcc[id]);
#endif
    float3 light = AmbientColor * density;
    rwLocalDensityAcc[id] = pack(density, light.b);
    rwLocalLightRGAcc[id] = pack(light.g, light.r);
}
#else
// Light in rgb, and density in a.
float4 froxel(uint3 at)
{
    uint first = rwLocalDensityAcc[at], second = rwLocalLightRGAcc[at];
#if BREAKS("volumetric-fog.solve-packing-in-program")
    return f16tof32(uint4(first >> 16, second, second >> 16, first));
#else
    return f16tof32(uint4(second >> 16, second, first >> 16, first));
#endif
}

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    float share = BREAKS("volumetric-fog.solve-formula-in-program") ? 0 : 0.5;
    float4 sum = float4(0, 0, 0, 1);
    float optical = 0;
#if REARRANGED
    uint z = 0;
    [loop] do
    {
        float4 step = froxel(uint3(id.xy, z)) * (PreComputed.x * depth_of(z));
        optical += step.a;
        sum.rgb += step.rgb / exp(ExtinctionScale * (optical - step.a * (1 - share)));
        sum.a = exp(-optical);
        rwFog[uint3(id.xy, z)] = sum;
    } while (++z < VolumeSize.z);
#else
    [loop] for (uint z = 0; z < VolumeSize.z; z++)
    {
        float4 here = froxel(uint3(id.xy, z));
        float thickness = depth_of(z) * PreComputed.x;
        sum.rgb += here.rgb * thickness * min(exp(-ExtinctionScale * (optical + share * here.a * thickness)), 1);
        optical += here.a * thickness;
        sum.a = exp(-optical);
        rwFog[uint3(id.xy, z)] = sum;
    }
#endif
    rwFog[uint3(id.xy, VolumeSize.z)] = sum;
    bool is_neutral = !EnableAnalyticalFog && !BREAKS("volumetric-fog.solve-layout-in-program");
    rwFog[uint3(id.xy, VolumeSize.z + 1)] = is_neutral ? float4(0, 0, 0, 1) : sum;
}
#endif
