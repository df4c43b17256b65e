// HLSL is baked through SPIR-V:
//   glslangValidator -D -V -S frag -e main examples/stripes.hlsl -o stripes.spv
//   texkiln bake examples/pot/pot.gltf --shader stripes.spv --set count=12 --uv 1 -o out

cbuffer Settings { float count; };

void main(float3 position : POSITION, out float4 stripes : SV_Target) {
  float wave = sin(6.2831853 * count * position.y);
  stripes = lerp(float4(0.1, 0.2, 0.5, 1), float4(1, 1, 1, 1), saturate(0.5 + wave / fwidth(wave)));
}
