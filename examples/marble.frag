#version 330
// Solid marble, with two outputs:
//   texkiln bake examples/pot/pot.gltf --shader examples/marble.frag --store albedo=color --uv 1 -o out
#include "noise.glsl"

in vec3 object_position;
out vec3 albedo;
out float roughness;

uniform float scale = 5.0;
uniform vec3 stone = vec3(0.85, 0.83, 0.78), vein = vec3(0.03, 0.09, 0.07);

void main() {
  vec3 p = object_position * scale;
  // Veins lie where bent layers meet.
  float layer = dot(p, vec3(0.9, 1.1, 0.5)) + 1.3 * fractal(0.5 * p, 7);
  float gap = abs(fract(layer) - 0.5);
  float veined = max(1.0 - smoothstep(0.0, 0.07, gap), 0.45 * (1.0 - smoothstep(0.0, 0.35, gap)));
  albedo = mix(stone * (0.93 + 0.14 * fractal(4.0 * p, 3)), vein, veined);
  roughness = mix(0.12, 0.4, veined);
}
