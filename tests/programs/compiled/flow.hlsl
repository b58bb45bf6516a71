// Branches, loops, a switch, and every kind of indexed memory.
struct Light { float3 colour; uint steps; };
cbuffer Scene : register(b2) { uint rounds; float2 range; Light lights[4]; float3x2 turn; };
StructuredBuffer<uint> given : register(t0);
RWStructuredBuffer<uint4> found : register(u0);
static const uint primes[7] = { 2, 3, 5, 7, 11, 13, 17 };

[numthreads(32, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    uint n = given[id], total = 0, a = 0, b = 1;
    if (n % 11 == 0) return;
    uint kept[6];
    [unroll] for (uint k = 0; k < 6; k++) kept[k] = k * n;
    [loop] for (uint i = 0; i < rounds; i++)
    {
        if ((n >> i & 3) == 0) continue;
        [loop] for (uint j = 0; j < lights[(n + i) & 3].steps; j++)
        {
            total += primes[(i + j + n) % 7];
            if (total % 13 == 0) break;
            uint swapped = a; a = b; b = swapped;
        }
        kept[total % 6] += i;
        if (total > 150) break;
    }
    [forcecase] switch (n % 5)
    {
        case 0: total += 1000; break;
        case 1: case 3: total *= 3; break;
        default: total ^= 0x55; break;
    }
    [branch] if (lights[n & 3].colour.y > range.y) total += 7; else a += (uint)turn[2][1];
    found[id] = uint4(total, kept[n % 6], a, b);
}
