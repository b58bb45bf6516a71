// A dome that reads what "The rendered frame" ("Sekiro") says. Its colours are our own. A material's switch chooses
// one of two programs, and only one of ours has a sun.
// build 0 ps_5_0 SUN
// build 1 ps_5_0

cbuffer cbMtdParam : register(b3)
{
    float4 FC_GlowScale;
    float4 M_Sky_snp_color_0;
    float4 M_Sky_snp_color_1;
    float M_Sky_snp_float_0;
};

cbuffer cbLight : register(b5)
{
    float4 FC_DirLightVec_0;
};

cbuffer cbSceneParam : register(b8)
{
    float4 SC_RenderCameraPos : packoffset(c61);
};

cbuffer cbPerFrame : register(b9)
{
    float FC_GlobalTime : packoffset(c27.x);
    float FC_TimeOfDay : packoffset(c27.y);
    float FC_Wind : packoffset(c27.z);
};

Texture2D g_Clouds : register(t0);
Texture3D g_VolumeFog0 : register(t47);
SamplerState SS_WrapLinear : register(s8);

float4 main(float4 position : SV_Position, float3 world : POSITION1, float2 uv : TEXCOORD0) : SV_Target
{
    float3 ray = normalize(world - SC_RenderCameraPos.xyz);
    float drift = BREAKS("sekiro-sky.dome-inputs-in-program") ? FC_Wind : FC_GlobalTime;
    float cloud = g_Clouds.Sample(SS_WrapLinear, uv + drift).r;
    float4 fog = g_VolumeFog0.Sample(SS_WrapLinear, position.xyz);
#if REARRANGED
    float3 colour = M_Sky_snp_color_0.rgb * (1 - cloud) + cloud * M_Sky_snp_color_1.rgb;
#else
    float3 colour = lerp(M_Sky_snp_color_0.rgb, M_Sky_snp_color_1.rgb, cloud * M_Sky_snp_float_0);
#endif
#if SUN
    colour += saturate(dot(ray, FC_DirLightVec_0.xyz));
#else
    colour += ray.y;
#endif
    return float4(colour * fog.a + fog.rgb, 1);
}
