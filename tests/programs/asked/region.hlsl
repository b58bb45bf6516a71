// With TWO, two cubes are blended; without, one is read. SWAPPED changes nothing, and the other switches do.
cbuffer cbRegion : register(b3) { float4 g_Tint; float g_Blend; float g_Top; uint g_Steps; };
TextureCube<float4> g_Cube : register(t25);
TextureCube<float4> g_Cube2 : register(t26);
Texture3D<float4> g_Volume : register(t27);
SamplerState g_Linear : register(s0);

float4 main(float3 ray : TEXCOORD0, float rough : TEXCOORD1) : SV_Target {
    float3 cube = g_Cube.SampleLevel(g_Linear, ray, rough * g_Top).rgb;
#ifdef TWO
    cube = lerp(cube, g_Cube2.SampleLevel(g_Linear, ray, rough * g_Top).rgb, g_Blend);
#endif
    float density = 0;
#ifdef LATER_START
    uint start = 1;
#else
    uint start = 0;
#endif
    [loop] for (uint n = start; n < g_Steps; n++) density += g_Volume.SampleLevel(g_Linear, ray * n, 0).x;
#ifdef SWAPPED
    float3 colour = g_Tint.rgb * cube;
#else
    float3 colour = cube * g_Tint.rgb;
#endif
#ifdef DIMMED
    colour.g *= 0.75;
#endif
    return float4(colour, density);
}
