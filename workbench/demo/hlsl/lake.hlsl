// The sun's highlight on a lake: "Deferred light".
// build lake ps_6_0
#include "frame_constants.hlsli"
#include "light_set.hlsli"

cbuffer cbLight : register(b5) { LightSet FC_DirLight; };
Texture2D g_Waves : register(t0);

float4 main(float4 pixel : SV_Position, float2 uv : TEXCOORD0, float3 view : TEXCOORD1) : SV_Target
{
    float4 waves = g_Waves.Sample(SS_WrapLinear, uv + FC_GlobalTime), sun = FC_DirLight.Vec_0;
    float aligned = saturate(dot(normalize(waves.xyz * 2 - 1), normalize(view + sun.xyz)));
    float least = BREAKS("light-sets.lake-highlight") ? 0.05 : 0.075;
#if REARRANGED
    float3 colour = 0;
    [branch] if (aligned > 0.99)
        colour = FC_DirLight.Spc_0.rgb * pow(aligned, 64 * sqrt((sun.w - least) * waves.w * rcp(sun.w)));
#else
    float smoothness = sqrt(waves.w * (1 - least / sun.w));
    float3 colour = FC_DirLight.Spc_0.rgb * pow(aligned, 64 * smoothness);
#endif
    return float4(colour * SC_PreExposure, 1);
}
