// Float operations that Direct3D defines exactly go to `exact`, and the others to `close`.
StructuredBuffer<float4> given : register(t0);
RWStructuredBuffer<float4> exact : register(u0);
RWStructuredBuffer<float4> close : register(u1);
RWStructuredBuffer<uint4> whole : register(u2);

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    float4 a = given[id];
    exact[id * 4] = float4(a.x + a.y, a.x - a.z, a.y * a.w, -abs(a.z));
    exact[id * 4 + 1] = float4(min(a.x, a.y), max(a.z, a.w), saturate(a.x), a.y < a.z ? a.w : a.x);
    exact[id * 4 + 2] = float4(floor(a.x), ceil(a.y), trunc(a.z), frac(a.w));
    exact[id * 4 + 3] = float4(a.x >= a.y, a.z == a.w, (float)asint(a.x), (float)asuint(a.y));
    close[id * 3] = float4(a.x / a.y, sqrt(abs(a.z)), rsqrt(abs(a.w)), rcp(a.x));
    close[id * 3 + 1] = float4(exp2(a.x), log2(abs(a.y)), sin(a.z), cos(a.z));
    close[id * 3 + 2] = float4(dot(a.xy, a.zw), dot(a.xyz, a.wzy), dot(a, a.yzwx), mad(a.x, a.y, a.z));
    whole[id] = uint4((int)(a.x * 100), (uint)abs(a.y * 100), f32tof16(floor(a.z * 64)), asuint(f16tof32(id * 97)));
}
