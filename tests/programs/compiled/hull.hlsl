// Phases, and inputs with two indices. Like geometry programs, these are read and not run.
cbuffer Detail : register(b0) { float4 factors; float4 shift; };
struct Corner { float4 position : POSITION; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

Patch patch(InputPatch<Corner, 3> corners)
{
    Patch found;
    for (int i = 0; i < 3; i++) found.edges[i] = corners[i].position.w * factors.y;
    found.inside = found.edges[0] + found.edges[1] + factors.w;
    return found;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)] [patchconstantfunc("patch")]
Corner main(InputPatch<Corner, 3> corners, uint id : SV_OutputControlPointID)
{
    Corner corner = corners[id];
    corner.position.x += shift.x;
    return corner;
}
