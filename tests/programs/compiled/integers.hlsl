ByteAddressBuffer given : register(t0);
RWByteAddressBuffer found : register(u0);

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    uint4 u = given.Load4(id * 16);
    int4 i = asint(u);
    uint at = id * 128;
    found.Store4(at, uint4(u.x + u.y, u.x - u.z, u.y * u.w, u.x * u.y + u.z));
    found.Store4(at + 16, uint4(u.x / (u.y | 1), u.z % (u.w | 1), i.x / ((i.y & 0xfff) + 1), -i.w));
    found.Store4(at + 32, uint4(u.x & u.y, u.x | u.z, u.y ^ u.w, ~u.z));
    found.Store4(at + 48, uint4(u.x << u.y, u.x >> u.z, i.x >> i.w, abs(i.y)));
    found.Store4(at + 64, uint4(min(u.x, u.y), max(u.x, u.y), min(i.z, i.w), max(i.z, i.w)));
    found.Store4(at + 80, uint4(countbits(u.x), reversebits(u.y), firstbitlow(u.z), (u.w >> 5) & 0x7f));
    found.Store4(at + 96, uint4((i.x << 7) >> 20, (u.y & ~0xff0) | (u.z << 4 & 0xff0), u.x < u.y, i.z >= i.w));
    found.Store3(at + 112, uint3(u.x == u.y, u.z != u.w, i.x < i.y));
    found.Store(at + 124, given.Load(id * 16 + 4));
}
