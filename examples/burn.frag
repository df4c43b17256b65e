#version 330
// A burn mark around a point in space, to lay over an earlier bake. It crosses UV seams as if there were none:
//   texkiln bake examples/pot/pot.gltf --uv 1 -o pot.png
//   texkiln bake examples/pot/pot.gltf --uv 1 --shader examples/burn.frag --store burn=color --over pot.png -o pot.png
#include "noise.glsl"

in vec3 position;
out vec4 burn;

uniform vec3 center = vec3(0.25, 0.5, 0.43);
uniform float radius = 0.3;

void main() {
  vec3 p = (position - center) / radius;
  float reach = length(p) * (1.0 + 0.5 * fractal(2.5 * p, 4));
  if (reach >= 1.0) discard;  // The texel keeps what it had.
  vec3 soot = vec3(0.006), scorch = vec3(0.09, 0.035, 0.01);
  burn = vec4(mix(soot, scorch, smoothstep(0.35, 0.85, reach)), 1.0 - smoothstep(0.55, 1.0, reach));
}
