// What only a pixel program has: derivatives, a level that follows from them, discard and several targets.
cbuffer Draw : register(b0) { float threshold; float bias; };
Texture2D<float4> image : register(t0);
SamplerState clamped : register(s0);

void main(float2 uv : TEXCOORD0, float2 other : TEXCOORD1, float4 position : SV_Position,
          out float4 slopes : SV_Target0, out float4 colour : SV_Target1, out float4 biased : SV_Target2)
{
    float curved = uv.x * other.y;
    colour = image.Sample(clamped, position.xy / 8);
    biased = image.SampleBias(clamped, position.xy / 16, bias);
    if (frac(other.x * 64) < threshold) discard;
    slopes = float4(ddx_fine(curved), ddy_fine(curved), ddx_coarse(uv.y), ddy_coarse(other.x));
}
