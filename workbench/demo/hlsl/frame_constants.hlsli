// The constants of the scene and of the frame, at the places that the pages give.
cbuffer cbSceneParam : register(b8)
{
    float4 FC_ScreenSize : packoffset(c1);
    float3 SC_CameraPos : packoffset(c3);
    row_major float4x4 FC_MatrixProj : packoffset(c16);
    row_major float4x4 VC_MatrixViewProj : packoffset(c24);
    row_major float4x4 FC_ProjSpaceToShadowMatrix[4] : packoffset(c36);
    uint FC_LightTile_Width : packoffset(c60.x);
    uint FC_LightTile_NumCellX : packoffset(c60.y);
    float SC_SceneExposure : packoffset(c72.x);
    float SC_InvSceneExposure : packoffset(c72.y);
    float SC_PreExposure : packoffset(c72.z);
    float SC_InvPreExposure : packoffset(c72.w);
};

cbuffer cbPerFrame : register(b9)
{
    float FC_GlobalTime : packoffset(c27.x);
    float FC_TimeOfDay : packoffset(c27.y);
};

SamplerState SS_WrapLinear : register(s8);
SamplerState SS_ClampLinear : register(s9);
