// Minimum precision, a switch, an array of textures, and inputs and outputs whose row is computed.
cbuffer cbMode : register(b0) { uint g_Mode; uint g_Row; int g_Number; };
Texture2D<float4> g_Layers[4] : register(t4);
Texture2D<float4> g_After : register(t8);
SamplerState g_Point : register(s0);

struct Output { float4 position : SV_Position; float rows[3] : ROWS; int3 numbers : NUMBERS; };

Output main(float values[3] : VALUES) {
    Output output;
    min16float dim = (min16float)values[g_Row] * (min16float)0.25;
    switch (g_Mode) {
        case 0: dim += 1; break;
        case 5: case 9: dim = (min16float)g_Layers[g_Row].SampleLevel(g_Point, 0.5, 0).x; break;
        default: dim = -dim;
    }
    output.position = float4(dim, values[0] != values[1], !(values[0] < values[2]), 1);
    output.rows[0] = output.rows[1] = output.rows[2] = 0;
    output.rows[g_Row] = 2;
    min16uint small = (min16uint)g_Number;
    output.numbers = int3(small == 40000, small >> 3, (min16int)g_Number >> 2);
    return output;
}
