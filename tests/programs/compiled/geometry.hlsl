// A stage that is not run, but whose constants a census must still find.
cbuffer Shift : register(b0) { float4 shift; };
struct Corner { float4 position : SV_Position; };

[maxvertexcount(3)]
void main(triangle Corner corners[3], inout TriangleStream<Corner> stream)
{
    [loop] for (int i = 0; i < 3; i++) { Corner corner = corners[i]; corner.position.x += shift.z; stream.Append(corner); }
}
