// A reduction through shared memory, and atomics whose result does not depend on the threads' order.
StructuredBuffer<uint> given : register(t0);
RWStructuredBuffer<uint4> sums : register(u0);
RWByteAddressBuffer tally : register(u1);
groupshared uint partial[32];
groupshared uint highest;

[numthreads(4, 4, 2)]
void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint3 inner : SV_GroupThreadID, uint flat : SV_GroupIndex)
{
    uint number = group.y * 3 + group.x, n = given[number * 32 + flat], before;
    if (flat == 0) highest = 0;
    partial[flat] = n * (inner.x + 1) + inner.y * id.x + inner.z * id.y;
    GroupMemoryBarrierWithGroupSync();
    InterlockedMax(highest, n);
    [loop] for (uint half_size = 16; half_size > 0; half_size >>= 1)
    {
        if (flat < half_size) partial[flat] += partial[flat + half_size];
        GroupMemoryBarrierWithGroupSync();
    }
    if (flat == 31) sums[number] = uint4(partial[0], highest, id.z, 1);
    tally.InterlockedAdd((n & 7) * 4, n);
    tally.InterlockedOr(32, 1u << (n & 15));
    tally.InterlockedXor(36, n);
    tally.InterlockedMax(40, n * 3);
    tally.InterlockedAdd(44, 1, before);
    tally.InterlockedAdd(48, before * before);
    tally.InterlockedCompareExchange(52, 0, 9, before);
    tally.InterlockedAdd(56, before);
}
