// fxc makes each case a subroutine.
StructuredBuffer<uint> given : register(t0);
RWStructuredBuffer<uint> found : register(u0);

[numthreads(32, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    uint n = given[id];
    [loop] for (uint i = 0; i < (id & 3); i++)
    {
        [call] switch (n % 3)
        {
            case 0: n = n * 5 + 1; break;
            case 1: n += id; break;
            default: n /= 2; break;
        }
    }
    found[id] = n;
}
