#version 330
// Triplanar stone, worn pale along the ridges of the model's normal map. docs/shaders.md bakes it step by step.

in vec3 object_position, object_normal;
in vec2 normal_uv;
out vec3 albedo;

uniform sampler2D stone, normal_texture;
uniform float wear = 1.0;

vec3 triplanar(vec3 p) {
  vec3 share = pow(abs(normalize(object_normal)), vec3(4.0));
  vec3 sum = share.x * texture(stone, p.zy).rgb + share.y * texture(stone, p.xz).rgb + share.z * texture(stone, p.xy).rgb;
  return sum / (share.x + share.y + share.z);
}

// Above 0 where the normals on a ring lean away from its middle, as on a ridge; below 0 in a crack.
float convexity(float radius) {
  const int kReads = 12;
  float sum = 0.0;
  for (int k = 0; k < kReads; ++k) {
    float angle = 6.2831853 * float(k) / float(kReads);
    vec2 outwards = vec2(cos(angle), sin(angle));
    vec2 lean = textureLod(normal_texture, normal_uv + radius * outwards, 0.0).xy * 2.0 - 1.0;
    sum += dot(lean, vec2(outwards.x, -outwards.y));  // Green is up, and v runs down.
  }
  return sum / float(kReads);
}

void main() {
  vec3 fine = triplanar(2.3 * object_position), coarse = triplanar(0.45 * object_position);
  float shape = convexity(0.0015) + convexity(0.003) + convexity(0.006);
  float worn = smoothstep(0.0, 0.35, wear * shape * 8.0 * fine.g), dirty = smoothstep(0.05, 0.5, -shape);
  albedo = mix(sqrt(fine * coarse), vec3(0.62, 0.58, 0.5), 0.8 * worn) * (1.0 - 0.75 * dirty);
}
