// Exposure, glare, a colour matrix, Hable's curve and a gamma, as the benchmark times them.
cbuffer ToneMap : register(b0) { float exposure; float glare_scale; float inverse_gamma; float white_scale; float3x3 tint; };
Texture2D<float3> scene : register(t0);
Texture2D<float3> glare : register(t1);

float4 main(float4 position : SV_Position) : SV_Target
{
    int3 texel = int3(position.xy, 0);
    float3 x = mul(tint, scene.Load(texel) * exposure + glare.Load(texel) * glare_scale);
    float3 curve = (x * (0.15 * x + 0.05) + 0.004) / (x * (0.15 * x + 0.5) + 0.06) - 0.02 / 0.3;
    return float4(pow(saturate(curve * white_scale), inverse_gamma), 1);
}
