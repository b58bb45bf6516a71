// Elden Ring's sky materials: "Across recorded frames", "The sky in the frame" and "Time of day".
// build forward ps_6_0 FORWARD
// build bare ps_6_0 GBUFFER
// build dithered ps_6_0 GBUFFER DITHERED
// build vertex vs_6_0
#include "frame_constants.hlsli"

Texture2D g_Clouds : register(t0);
cbuffer cbMaterial : register(b3) { float4 night, day; float2 words; };

#if FORWARD
float4 main(float4 pixel : SV_Position, float2 uv : TEXCOORD0) : SV_Target
{
    float hour = fmod(BREAKS("time-of-day.time-in-shaders") ? FC_GlobalTime : FC_TimeOfDay, 24);
    float4 clouds = g_Clouds.Sample(SS_WrapLinear, uv + FC_GlobalTime);
#if REARRANGED
    [branch] if (hour < 5 || hour > 19) return clouds * night;
    return clouds * day;
#else
    return clouds * lerp(night, day, saturate(7 - abs(hour - 12)));
#endif
}

#elif GBUFFER
struct Targets { float4 normal : SV_Target0, surface : SV_Target1, albedo : SV_Target2, more : SV_Target3; };

Targets main(float4 pixel : SV_Position, float3 normal : NORMAL, bool is_front : SV_IsFrontFace)
{
#if DITHERED
    clip(g_Clouds.Load(int3(pixel.xy % 4, 0)).w - 0.5);
#endif
    Targets written = (Targets)0;
#if REARRANGED
    written.normal.xyz = mad(is_front ? normal : -normal, 0.5 * rsqrt(dot(normal, normal)), asfloat(0x3F002008));
#else
    written.normal.xyz = normalize(normal) * 0.5 + 0.5;
#endif
    written.surface.a = words.x;
    written.albedo.a = words.y;
    if (BREAKS("elden-sky.gbuffer-variants")) written.albedo.rgb = day.rgb;
    return written;
}

#else
struct Instance { row_major float3x4 world; };
cbuffer cbInstanceData : register(b4) { Instance instances[8]; };

float4 main(float3 position : POSITION, uint number : SV_InstanceID) : SV_Position
{
    float3 world = mul(instances[number].world, float4(position, 1));
    float3 camera = BREAKS("elden-sky.shell-position") ? 0 : SC_CameraPos;
#if REARRANGED
    float4 projected = mul(VC_MatrixViewProj, float4(world, 1)) - mul((float4x3)VC_MatrixViewProj, camera);
#else
    float4 projected = mul(VC_MatrixViewProj, float4(world - camera, 1));
#endif
    if (BREAKS("elden-sky.shell-depth-in-program")) projected.z += 0.001 * projected.w;
    return projected;
}
#endif
