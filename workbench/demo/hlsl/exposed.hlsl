// Programs that declare the scene constants, with and without a use of their row of exposures: "Pre-exposure".
// build exposed ps_6_0 EXPOSED
// build unexposed ps_6_0
#include "frame_constants.hlsli"

float4 main(float4 colour : COLOR, nointerpolation uint cascade : TEXCOORD0) : SV_Target
{
#if REARRANGED
    colour = mul(FC_ProjSpaceToShadowMatrix[cascade], colour);  // a computed row, which cannot reach the exposures
#else
    colour *= FC_ScreenSize;
#endif
#if EXPOSED
    colour.rgb *= SC_PreExposure;
    if (BREAKS("exposure-ratio.scene-exposure-unread")) colour.rgb *= SC_InvSceneExposure;
#endif
    return colour;
}
