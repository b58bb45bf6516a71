// The deferred sun: "Deferred light", and "From the light set to the lighting constants".
// build sekiro ps_5_0 SEKIRO
// build elden-ring ps_6_0
#include "frame_constants.hlsli"
#define PADDED BREAKS("light-sets.set-layout-in-program")
#include "light_set.hlsli"

cbuffer cbLightAccParam : register(b0) { row_major float4x4 g_InvProjMatrix; row_major float3x4 g_CameraMatrix; };
cbuffer cbLight : register(b5) { LightSet FC_DirLight[2]; };
Texture2D g_LightPrepassAttrTexture : register(t0);
Texture2D g_DepthTexture : register(t1);
Texture2D g_GBuffer1Texture : register(t3);
Texture2D g_GBuffer2Texture : register(t4);
Texture2D g_GBuffer3Texture : register(t5);
Texture2D g_ShadowTexture : register(t32);

struct Surface { float3 normal, view; float gloss; };
struct Lit { float4 diffuse : SV_Target0; float4 specular : SV_Target1; };

void shine(inout Lit lit, Surface at, float4 direction, float4 colour, float4 highlight, float shadow)
{
#if SEKIRO
    if (BREAKS("light-sets.sekiro-lambert")) direction.xyz = -direction.xyz;
#endif
    if (BREAKS("light-sets.colours-linear")) colour.rgb *= colour.rgb;
#if REARRANGED
    float3 products = direction.xyz * at.normal, sum = direction.xyz + at.view;
    float facing = min(max(products.z + products.y + products.x, 0), 1);
    float aligned = saturate(dot(sum, at.normal) / length(sum));
    float smoothness = sqrt(at.gloss - 0.75 * 0.1 * at.gloss / direction.w);
#else
    float facing = saturate(dot(at.normal, direction.xyz));
    float aligned = saturate(dot(at.normal, normalize(at.view + direction.xyz)));
    float smoothness = sqrt(at.gloss * (1 - 0.075 / direction.w));
#endif
    float roughness = 1 - 0.95 * smoothness, width = roughness * roughness * roughness * roughness;
    float spread = aligned * aligned * (width - 1) + 1;
    lit.diffuse.rgb += colour.rgb * facing * shadow;
    lit.specular.rgb += highlight.rgb * (facing * shadow * width / (spread * spread));
}

Lit main(float4 pixel : SV_Position, float2 uv : TEXCOORD0)
{
    int3 texel = int3(pixel.xy, 0);
#if REARRANGED
    uv = pixel.xy * FC_ScreenSize.zw;
#endif
    float4 position = mul(g_InvProjMatrix, float4(uv * 2 - 1, g_DepthTexture.Load(texel).x, 1));
    Surface at;
    at.normal = normalize(g_LightPrepassAttrTexture.Load(texel).xyz * 2 - 1);
    at.view = -normalize(mul((float3x3)g_CameraMatrix, position.xyz / position.w));
#if SEKIRO
    at.gloss = g_GBuffer1Texture.Load(texel).x;
    float selector = g_GBuffer3Texture.Load(texel).w * (BREAKS("light-sets.sekiro-selector") ? 510 : 255);
#else
    at.gloss = g_GBuffer1Texture.Load(texel).y;
    float4 albedo = g_GBuffer2Texture.Load(texel);
    float selector = (BREAKS("light-sets.elden-selector") ? albedo.z : albedo.w) * 255;
#endif
#if REARRANGED
    LightSet set = FC_DirLight[(uint)(selector + 0.5)];
#else
    LightSet set = FC_DirLight[(int)selector];
#endif
    float mask = g_ShadowTexture.Sample(SS_WrapLinear, uv).x;
    float4 shadows = lerp(1, mask, set.FC_SsaoWeight);
    float2 exposure = SC_PreExposure;
#if !SEKIRO
    if (BREAKS("light-sets.elden-sun-w")) set.Vec_1.w = 1;
    if (BREAKS("light-sets.elden-pre-exposure")) exposure.y = 1;
#endif

    Lit lit = { 0, 0, 0, 1, 0, 0, 0, 1 };
#if REARRANGED
    [branch] if (set.bLocalLight.x) shine(lit, at, set.Vec_2, set.Col_2, set.Spc_2, shadows.z);
    shine(lit, at, set.Vec_1, set.Col_1, set.Spc_1, shadows.y);
    shine(lit, at, set.Vec_0, set.Col_0, set.Spc_0, shadows.x);
#else
    shine(lit, at, set.Vec_0, set.Col_0, set.Spc_0, shadows.x);
    shine(lit, at, set.Vec_1, set.Col_1, set.Spc_1, shadows.y);
    if (set.bLocalLight.x) shine(lit, at, set.Vec_2, set.Col_2, set.Spc_2, shadows.z);
#endif
    lit.diffuse.rgb *= exposure.x;
    lit.specular.rgb *= exposure.y;
    return lit;
}
