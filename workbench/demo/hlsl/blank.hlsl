// Stands in for the programs of which only the name matters.
// build sekiro.ppo ps_5_0 PIXEL
// build sekiro.vpo vs_5_0 VERTEX
// build sekiro.cpo cs_5_0
// build elden-ring.ppo ps_6_0 PIXEL
// build elden-ring.vpo vs_6_0 VERTEX
// build elden-ring.cpo cs_6_0

#if PIXEL
float4 main() : SV_Target { return 0; }
#elif VERTEX
float4 main() : SV_Position { return 0; }
#else
[numthreads(1, 1, 1)] void main() {}
#endif
