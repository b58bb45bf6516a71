// Shader model 5.1: register spaces, and an array of textures with a computed index.
cbuffer Choice : register(b3, space2) { uint unused; uint pick; };
Texture2D<float4> images[3] : register(t4, space1);

float4 main() : SV_Target { return images[pick].Load(int3(0, 0, 0)) + images[2].Load(int3(0, 0, 0)); }
