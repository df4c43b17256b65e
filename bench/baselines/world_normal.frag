#version 330
in vec3 normal;
out vec4 encoded;
void main() { encoded = vec4(0.5 + 0.5 * normalize(normal), 1.0); }
