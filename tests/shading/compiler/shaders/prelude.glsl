#version 450
in vec2 uv;
in vec3 position, normal;
uniform sampler2D image;
out vec4 color;
#define cell (ivec2(gl_FragCoord.xy) & 31)
#line 1
