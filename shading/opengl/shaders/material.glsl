// Evaluates the material in linear space, from the uniforms that GpuMaterials sets. Requires tk_sample_texture().
struct tk_TextureLookup {
  int set;  // -1 where there is no texture.
  mat3x2 transform;
  int channel;
};

uniform sampler2D tk_base_color_image, tk_opacity_image, tk_metallic_image, tk_roughness_image, tk_occlusion_image,
    tk_emissive_image, tk_normal_image;
uniform tk_TextureLookup tk_base_color_lookup, tk_opacity_lookup, tk_metallic_lookup, tk_roughness_lookup,
    tk_occlusion_lookup, tk_emissive_lookup, tk_normal_lookup;
uniform vec4 tk_base_color_factor;
uniform vec3 tk_emissive_factor;
uniform float tk_metallic_factor, tk_roughness_factor, tk_occlusion_strength, tk_normal_scale;
uniform bool tk_is_opaque;

vec4 tk_read_rgba(sampler2D image, tk_TextureLookup lookup) {
  return lookup.set < 0 ? vec4(1.0) : tk_sample_texture(image, lookup.set, lookup.transform);
}

float tk_read_channel(sampler2D image, tk_TextureLookup lookup) { return tk_read_rgba(image, lookup)[lookup.channel]; }

vec4 tk_get_base_color() {
  vec4 color = tk_read_rgba(tk_base_color_image, tk_base_color_lookup) * tk_base_color_factor * tk_vertex_color;
  return vec4(color.rgb, tk_is_opaque ? 1.0 : color.a * tk_read_channel(tk_opacity_image, tk_opacity_lookup));
}

float tk_get_metallic() { return tk_read_channel(tk_metallic_image, tk_metallic_lookup) * tk_metallic_factor; }

float tk_get_roughness() { return tk_read_channel(tk_roughness_image, tk_roughness_lookup) * tk_roughness_factor; }

float tk_get_occlusion() {
  return 1.0 + tk_occlusion_strength * (tk_read_channel(tk_occlusion_image, tk_occlusion_lookup) - 1.0);
}

vec3 tk_get_emissive() { return tk_read_rgba(tk_emissive_image, tk_emissive_lookup).rgb * tk_emissive_factor; }

// Returns the unnormalized normal, in the tangent space of the normal texture's UV set.
vec3 tk_sample_normal_map() {
  if (tk_normal_lookup.set < 0) return vec3(0.0, 0.0, 1.0);
  vec3 texel = tk_read_rgba(tk_normal_image, tk_normal_lookup).xyz;
  return (texel * 2.0 - 1.0) * vec3(tk_normal_scale, tk_normal_scale, 1.0);
}

// Returns the transform from the tangent space of UV set `set` to world space. Per MikkTSpace, not orthonormalized.
mat3 tk_get_tangent_frame(int set) {
  vec4 tangent = SELECT_UV_SET(tk_tangent, set);
  return mat3(tangent.xyz, cross(tk_normal, tangent.xyz) * (tangent.w < 0.0 ? -1.0 : 1.0), tk_normal);
}
