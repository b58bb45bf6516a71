// A light set, as "Deferred light" lays it out.
struct LightSet
{
    float4 Vec_0, Vec_1, Vec_2, Vec_3;
    float4 Col_0, Col_1, Col_2, Col_3;
    float4 Spc_0, Spc_1, Spc_2, Spc_3;
#if SEKIRO
    float4 AmbientSH[3];
    float4 AmbientReflection;
#endif
#if PADDED
    float4 padding;
#endif
    uint4 bLocalLight;
    float4 FC_SsaoWeight;
};
