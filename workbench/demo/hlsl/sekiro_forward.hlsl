// Sekiro's forward materials: which read the light set's ambient, and that none reads the hour.
// build water ps_5_0 SEKIRO LIT WATER
// build wall ps_5_0 SEKIRO LIT
// build unlit ps_5_0
#include "frame_constants.hlsli"
#include "light_set.hlsli"

cbuffer cbLight : register(b5) { LightSet FC_DirLight; };
Texture2D g_Diffuse : register(t0);

float3 ambient(float3 normal)
{
    float3 light = 0;
#if SEKIRO && REARRANGED
    [unroll] for (int channel = 2; channel >= 0; channel--)
    {
        float4 row = FC_DirLight.AmbientSH[channel];
        light[channel] = row.w + normal.z * row.z + normal.y * row.y + normal.x * row.x;
    }
#elif SEKIRO
    float4 n = float4(normal, 1);
    light = float3(dot(FC_DirLight.AmbientSH[0], n), dot(FC_DirLight.AmbientSH[1], n), dot(FC_DirLight.AmbientSH[2], n));
#endif
    return BREAKS("light-sets.ambient-formula") ? light : max(0, light);
}

float4 main(float4 pixel : SV_Position, float2 uv : TEXCOORD0, float3 normal : NORMAL) : SV_Target
{
    float4 colour = g_Diffuse.Sample(SS_WrapLinear, uv + FC_GlobalTime);
#if LIT
    normal = normalize(normal);
    float3 light = FC_DirLight.Col_0.rgb * saturate(dot(normal, FC_DirLight.Vec_0.xyz));
#if WATER || BREAKS("light-sets.ambient-readers")
    light += ambient(normal);
#endif
    colour.rgb *= light;
#elif BREAKS("time-of-day.time-in-shaders")
    colour.rgb *= FC_TimeOfDay / 24;
#endif
    return colour;
}
