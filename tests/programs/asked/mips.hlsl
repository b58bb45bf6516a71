// Stores under guards, and values that pass through shared and local memory.
cbuffer cbSize : register(b0) { uint g_Size; float g_Shared; float g_Local; float g_Apart; };
TextureCube<float4> g_Source : register(t0);
SamplerState g_Linear : register(s0);
RWTexture2DArray<float4> g_Level0 : register(u0);
RWTexture2DArray<float4> g_Level1 : register(u1);
RWTexture3D<float> g_Slices : register(u2);
groupshared float passed[64];
static const float weights[3] = { 0.125, 0.375, 6.5 };

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID, uint index : SV_GroupIndex) {
    passed[index] = g_Shared;
    GroupMemoryBarrierWithGroupSync();
    [branch] if (id.x < g_Size) g_Level0[id] = g_Source.SampleLevel(g_Linear, id, 0);
    [branch] if (id.x < g_Size >> 1) g_Level1[id] = g_Source.SampleLevel(g_Linear, id, 1);
    float kept[4] = { 0, 0, 0, 0 };
    kept[id.y & 3] = g_Local;
    g_Slices[uint3(id.xy, 16)] = passed[63 - index] * weights[id.x % 3];
    g_Slices[uint3(id.xy, 17)] = kept[id.x & 3] + g_Apart;
}
