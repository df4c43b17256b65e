// The shading point. tk_load_surface() sets the requested attributes; the others keep these defaults.
vec3 tk_position = vec3(0.0), tk_normal = vec3(0.0, 0.0, 1.0);
vec3 tk_object_position = vec3(0.0), tk_object_normal = vec3(0.0, 0.0, 1.0);
vec4 tk_vertex_color = vec4(1.0);
vec3 tk_vertex_light = vec3(0.0);
vec2 tk_barycentrics = vec2(0.0);
vec2 tk_uv0 = vec2(0.0), tk_uv1 = vec2(0.0), tk_uv2 = vec2(0.0), tk_uv3 = vec2(0.0);
vec4 tk_tangent0 = vec4(0.0), tk_tangent1 = vec4(0.0), tk_tangent2 = vec4(0.0), tk_tangent3 = vec4(0.0);

#define SELECT_UV_SET(name, set) ((set) == 0 ? name##0 : (set) == 1 ? name##1 : (set) == 2 ? name##2 : name##3)

uniform int tk_first_triangle, tk_material_index, tk_object_index;
