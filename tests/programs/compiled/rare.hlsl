// What Mesa does not run for us: for the listing, and for tests with known answers.
cbuffer Rare : register(b1) { double wide; uint pick; float4 rows[3]; };
Texture2DMS<float4> samples : register(t0);
TextureCubeArray<float4> cubes : register(t1);
Texture1DArray<int4> lines : register(t2);
Texture2D<float> depth : register(t3);
SamplerState plain : register(s0);
SamplerComparisonState shadow : register(s1);
AppendStructuredBuffer<uint> appended : register(u4);

void main(nointerpolation float4 many[3] : MANY, min16float low : LOW, bool front : SV_IsFrontFace,
          out float4 colour : SV_Target0, out float4 texels : SV_Target1, out float4 doubled : SV_Target2,
          out float z : SV_Depth)
{
    uint width, height, count;
    samples.GetDimensions(width, height, count);
    precise float sum = rows[pick].y * low + rows[1].w;
    colour = float4(many[pick].z, firstbithigh(pick), firstbithigh(-(int)pick), front ? sum : count);
    texels = samples.Load(int2(1, 0), pick) + cubes.SampleLevel(plain, rows[0], 0) + lines.Load(int3(0, pick, 0));
    doubled = float4((float)(wide * wide), depth.CalculateLevelOfDetail(plain, rows[2].xy),
                     depth.SampleCmp(shadow, rows[2].xy, 0.5), 0);
    z = low * low;
    appended.Append(pick);
}
