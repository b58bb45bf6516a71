// Every way to read a texture that needs no neighbouring pixel.
StructuredBuffer<float4> given : register(t0);
Texture2D<float4> image : register(t1);
Texture2DArray<float4> layers : register(t2);
Texture3D<float4> volume : register(t3);
TextureCube<float4> cube : register(t4);
Texture2D<float> depth : register(t5);
Buffer<float4> typed : register(t6);
SamplerState clamped : register(s0);
SamplerState wrapped : register(s1);
SamplerState nearest : register(s2);
SamplerState bordered : register(s3);
SamplerComparisonState shadow : register(s4);
RWStructuredBuffer<float4> filtered : register(u0);
RWStructuredBuffer<float4> exact : register(u1);
RWTexture2D<float4> stored : register(u2);

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    float4 a = given[id];
    uint width, height, count, levels;
    filtered[id * 8] = image.SampleLevel(clamped, a.xy, a.z * 2);
    filtered[id * 8 + 1] = image.SampleLevel(wrapped, a.xy, a.w, int2(2, -1)).wzyx;
    filtered[id * 8 + 2] = layers.SampleLevel(clamped, float3(a.xy, a.z * 3), 0);
    filtered[id * 8 + 3] = volume.SampleLevel(wrapped, a.xyz, 0);
    filtered[id * 8 + 4] = cube.SampleLevel(clamped, a.xyz - 0.5, a.w);
    filtered[id * 8 + 5] = image.SampleLevel(bordered, a.xy, 0);
    filtered[id * 8 + 6] = depth.SampleCmpLevelZero(shadow, a.xy, a.z);
    filtered[id * 8 + 7] = image.SampleGrad(clamped, a.xy, float2(0.125, 0), float2(0, 0.0625));
    exact[id * 8] = image.SampleLevel(nearest, a.zw * 2, 1);
    exact[id * 8 + 1] = image.GatherGreen(wrapped, a.xy);
    exact[id * 8 + 2] = image.GatherRed(clamped, a.xy, int2(id & 3, 1));
    exact[id * 8 + 3] = depth.GatherCmp(shadow, a.xy, a.z);
    exact[id * 8 + 4] = image.Load(int3(id & 3, id >> 5 & 1, id >> 2 & 1), int2(1, 1));
    exact[id * 8 + 5] = volume.Load(int4(id & 3, id >> 2 & 3, id >> 4 & 1, 0)) + layers.Load(int4(1, 2, id % 3, 0));
    exact[id * 8 + 6] = typed[id & 7];
    image.GetDimensions(1, width, height, levels);
    typed.GetDimensions(count);
    exact[id * 8 + 7] = float4(width, height, levels, count);
    stored[uint2(id & 15, id >> 4)] = a.yxwz;
}
