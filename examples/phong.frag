#version 330
// Phong lighting in texture space, on the model's own material, for one light and one eye:
//   texkiln bake examples/pot/pot.gltf --shader examples/phong.frag --store lit=color --uv 1 -o out

in vec3 position, normal;
in vec4 tangent;
in vec2 base_color_uv, normal_uv;
out vec3 lit;

uniform sampler2D base_color_texture, normal_texture;
uniform vec4 base_color_factor;
uniform vec3 light = vec3(2.0, 3.0, 2.0), eye = vec3(1.5, 1.5, 2.5);
uniform float ambient = 0.08, specular = 0.6, shininess = 40.0;

void main() {
  mat3 frame = mat3(tangent.xyz, cross(normal, tangent.xyz) * tangent.w, normal);
  vec3 n = normalize(frame * (texture(normal_texture, normal_uv).xyz * 2.0 - 1.0));
  vec3 to_light = normalize(light - position), to_eye = normalize(eye - position);
  float diffuse = max(dot(n, to_light), 0.0);
  float highlight = diffuse > 0.0 ? pow(max(dot(reflect(-to_light, n), to_eye), 0.0), shininess) : 0.0;
  lit = (texture(base_color_texture, base_color_uv) * base_color_factor).rgb * (ambient + diffuse) + specular * highlight;
}
