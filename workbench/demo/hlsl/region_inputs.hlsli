// What the region programs and the ambient pass read. Rearranged, a matrix multiplies from the right, the G-buffer is
// sampled in place of loaded, and a pixel's place on the screen is interpolated.

cbuffer cbSceneParam : register(b8)
{
    float4 FC_ScreenSize : packoffset(c1);
    float4 SC_CameraPos : packoffset(c3);
    float4x4 FC_MatrixView : packoffset(c4);
    float4x4 FC_MatrixInvViewProj : packoffset(c8);
#if ELDEN_RING
    float SC_PreExposure : packoffset(c72.z);
#else
    float SC_PreExposure : packoffset(c62.z);
#endif
};

Texture2D<float> g_DepthTexture : register(t1);
Texture2D g_GBuffer0 : register(t2);
Texture2D g_GBuffer1 : register(t3);
SamplerState SS_ClampPoint : register(s7);
SamplerState SS_WrapLinear : register(s8);
SamplerState SS_ClampLinear : register(s9);

struct Pixel
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
};

struct Light
{
    float4 specular : SV_Target0;
    float4 diffuse : SV_Target1;
};

#if REARRANGED
#define TIMES(matrix, vector) mul(vector, matrix)
#define SCREEN(pixel) pixel.uv
#define TEXEL(texture, pixel) texture.Sample(SS_ClampPoint, pixel.uv)
#else
#define TIMES(matrix, vector) mul(matrix, vector)
#define SCREEN(pixel) (pixel.position.xy * FC_ScreenSize.zw)
#define TEXEL(texture, pixel) texture.Load(int3(pixel.position.xy, 0))
#endif

float3 world_position(Pixel pixel)
{
    float4 clip = float4(SCREEN(pixel) * float2(2, -2) + float2(-1, 1), TEXEL(g_DepthTexture, pixel), 1);
    float4 relative = TIMES(FC_MatrixInvViewProj, clip);
    return relative.xyz / relative.w + SC_CameraPos.xyz;
}

float3 surface_normal(Pixel pixel)
{
    return normalize(TEXEL(g_GBuffer0, pixel).xyz * 2 - 1);
}
