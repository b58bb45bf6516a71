// What the form has no meaning for: a wave operation, true 16-bit floats and, with HEAP, a descriptor heap.
cbuffer cbValues : register(b1) { float g_Plain; float g_Summed; half2 g_Halves; float g_Unused; };
Texture2D<float4> g_Colour : register(t3);

float4 main(float4 position : SV_Position) : SV_Target {
    float last = g_Colour.Load(int3(position.xy, 0)).x;
#ifdef HEAP
    struct Chosen { float value; };
    ConstantBuffer<Chosen> chosen = ResourceDescriptorHeap[3];
    last = chosen.value;
#endif
    return float4(g_Plain * 2, WaveActiveSum(g_Summed), g_Halves.y * g_Halves.y, last);
}
