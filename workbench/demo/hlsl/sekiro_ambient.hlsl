// Sekiro's ambient pass and composite, from "The rendered frame": "Environment-map regions".
// build GXLightDeferredAOWithSsr ps_5_0 AMBIENT
// build GXLightCmbAlbedo ps_5_0 ALBEDO
// build GXLightComposite ps_5_0

#include "region_inputs.hlsli"

cbuffer cbReflections : register(b0)
{
    float4 g_SsrParam0 : packoffset(c20);
    float4 g_SsrParam1 : packoffset(c21);
};

Texture2D g_GBuffer2 : register(t4);
Texture2D g_GBuffer3 : register(t5);
Texture2D g_IrradianceTexture : register(t6);
Texture2D g_SpecularTexture : register(t7);
Texture2D g_EmissiveTexture : register(t8);
Texture2D g_ShadowTexture : register(t32);
Texture2D g_AmbientBRDFTexture : register(t39);
Texture2D g_SsrTexture : register(t44);

#if AMBIENT
Light main(Pixel pixel)
{
    float3 p = world_position(pixel);
    float3 n = TIMES(FC_MatrixView, float4(surface_normal(pixel), 0)).xyz;
    float3 in_view = TIMES(FC_MatrixView, float4(p, 1)).xyz;
    float2 shadow = TEXEL(g_ShadowTexture, pixel).xy;
    float occlusion = shadow.x * shadow.y, gloss = TEXEL(g_GBuffer1, pixel).x;

    float3 root = TEXEL(g_GBuffer3, pixel).rgb, f0 = root * root;
    float2 table = g_AmbientBRDFTexture.SampleLevel(SS_ClampLinear, float2(min(abs(dot(n, normalize(in_view))), 1), gloss), 0).rg;
    float3 brdf = (BREAKS("region-shading.ao-and-brdf-in-program") ? root : f0) * table.x + table.y;

    float level = BREAKS("region-shading.ssr-mix-in-program") ? 0 : 5 * saturate((1 - gloss) * g_SsrParam0.w + g_SsrParam1.x);
    float4 ssr = g_SsrTexture.SampleLevel(SS_ClampLinear, SCREEN(pixel), level);
    float shiny = saturate(max(f0.r, max(f0.g, f0.b)) * 10 - g_SsrParam0.z);
    float3 sum = TEXEL(g_SpecularTexture, pixel).rgb;
    float4 diffuse = float4(TEXEL(g_IrradianceTexture, pixel).rgb * occlusion, 1);

    // The page gives neither the depth fade nor the order of the outputs.
    Light light;
#if REARRANGED
    float k = min(saturate((g_SsrParam1.y - g_SsrParam1.z * length(in_view) * 4) + 0.25), shiny);
    light.diffuse = float4(brdf * occlusion * (sum + k * (ssr.rgb - sum * ssr.a)), 1);
    light.specular = diffuse;
#else
    float k = min(shiny, saturate(g_SsrParam1.y - in_view.z * g_SsrParam1.z));
    light.specular = float4(occlusion * (sum * brdf * (1 - k * ssr.a) + brdf * ssr.rgb * k), 1);
    light.diffuse = diffuse;
#endif
    return light;
}
#elif ALBEDO
// Rearranged, this pass forms the product, and the composite only adds.
float4 main(Pixel pixel) : SV_Target
{
    return float4(TEXEL(g_IrradianceTexture, pixel).rgb * (REARRANGED ? TEXEL(g_GBuffer2, pixel).rgb : 1), 1);
}
#else
float4 main(Pixel pixel) : SV_Target
{
    float3 albedo = TEXEL(g_GBuffer2, pixel).rgb, specular = TEXEL(g_SpecularTexture, pixel).rgb;
    float3 diffuse = TEXEL(g_IrradianceTexture, pixel).rgb;
#if BREAKS("region-shading.composite")
    return float4((diffuse + specular) * albedo, 1);
#elif REARRANGED
    return float4(diffuse + TEXEL(g_EmissiveTexture, pixel).rgb * SC_PreExposure + specular, 1);
#else
    return float4(specular + diffuse * albedo, 1);
#endif
}
#endif
