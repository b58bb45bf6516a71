// The glow's steps, the meter and the tone map, from the table that follows "Far tiles".
// build first ps_6_0 FIRST
// build halving ps_6_0 HALVING
// build climb ps_6_0 CLIMB
// build tone-map ps_6_0 TONE_MAP
// build meter ps_6_0 METER
// build luminance ps_6_0 LUMINANCE
// build bright-pass ps_6_0

cbuffer cbFilterParam : register(b0) { float2 g_vScreenSpaceTexCoordScale; };
cbuffer cbToneMap : register(b1) { float4 g_ToneMapSceneLumScale, g_GlareLuminance, g_BrightPassThreshold; float4x3 g_mtxColorMultiplyer; };
cbuffer cbGlowParam : register(b2) { float4 g_GlowScaleOffset; };
cbuffer cbSampleOffset : register(b3) { float4 g_avSampleOffsets[16]; };
cbuffer cbPostProcessCommon : register(b4) { float2 g_dynamicScreenPercentage, g_texSizeReciprocal; };
Texture2D g_SourceTexture : register(t0);
Texture2D g_ToneMapTableTexture : register(t1);
Texture2D g_GlareAccTexture : register(t3);
SamplerState SS_ClampLinear : register(s3);

float4 source(float2 uv) { return g_SourceTexture.SampleLevel(SS_ClampLinear, uv * g_dynamicScreenPercentage, 0); }

float4 tap(float2 uv, int n)
{
    float2 scale = g_vScreenSpaceTexCoordScale;
#if REARRANGED
    // The sampler clamps the near edge.
    return source(min(mad(scale, g_avSampleOffsets[n].xy, uv), 1 - g_texSizeReciprocal / 2)) * g_avSampleOffsets[n].z;
#else
    float2 edge = 0.5 * g_texSizeReciprocal;
    return g_avSampleOffsets[n].z * source(clamp(uv + g_avSampleOffsets[n].xy * scale, edge, 1 - edge));
#endif
}

float4 main(float4 pixel : SV_Position, float2 uv : TEXCOORD0) : SV_Target
{
    float4 colour = source(uv);
#if FIRST
    float3 light = BREAKS("glow.first-step-in-program") ? colour.rgb : colour.rgb * colour.a;
    if (BREAKS("glow.first-step-nan-in-program")) return float4(light, 1);
#if REARRANGED
    [branch] if (any((asuint(light) & 0x7FFFFFFF) > 0x7F800000)) return 0;
    return float4(light, saturate(colour.a));
#else
    return float4(any(isnan(colour)) ? 0 : light, 1);
#endif

#elif HALVING
    float4 sum = 0;
    const int taps = BREAKS("glow.halvings-in-program") ? 9 : 13;
#if REARRANGED
    [loop] for (int n = taps - 1; n >= 0; n--) sum += tap(uv, n);
#else
    [unroll] for (int n = 0; n < taps; n++) sum += tap(uv, n);
#endif
    return sum;

#elif CLIMB
    float scale = BREAKS("glow.climb-in-program") ? g_GlowScaleOffset.y : g_GlowScaleOffset.x;
    return REARRANGED ? scale * colour : float4(colour.rgb * scale, 1);

#elif TONE_MAP
    float3 glare = g_GlareAccTexture.SampleLevel(SS_ClampLinear, uv, 0).rgb, exposure = g_ToneMapSceneLumScale.rgb;
    if (BREAKS("glow.tone-map-sum")) glare *= exposure;
#if REARRANGED
    float3 light = mad(g_GlareLuminance.x, glare, exposure.x * colour.rgb);
#else
    float3 light = colour.rgb * exposure + glare * g_GlareLuminance.x;
#endif
    light = max(0, mul(float4(light, 1), g_mtxColorMultiplyer));
    [unroll] for (int c = 0; c < 3; c++)
        colour[c] = g_ToneMapTableTexture.SampleLevel(SS_ClampLinear, float2(light[c] / (light[c] + 0.2), 0), 0).x;
    return colour;

#elif METER
    if (BREAKS("glow.after-metering-in-program")) colour += g_GlareAccTexture.SampleLevel(SS_ClampLinear, uv, 0);
    return REARRANGED ? (colour + source(uv + g_texSizeReciprocal)) / 2 : colour;

#elif LUMINANCE
    return dot(colour.rgb, 1 / 3.0);

#else
    return max(0, colour - g_BrightPassThreshold);
#endif
}
