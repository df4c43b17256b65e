// Extends the shader of MeshStandardMaterial. docs/extension.md has the formulas.
import {
  type DirectionalLight,
  type Light,
  type Material,
  type MeshStandardMaterial,
  type SphericalHarmonics3,
  type Texture,
  Vector3,
  Vector4,
} from "three";

export interface MaskedLight {
  light: Light;
  channel: number;
}

export interface BakedInputs {
  /** Where the light comes from. With "none", only the shadow mask applies. */
  source: "lightmap" | "vertices" | "none" | SphericalHarmonics3;
  direction?: Texture | null;
  mask?: Texture | null;
  maskedLights?: readonly MaskedLight[];
}

const bakedInputs = new WeakMap<Material, BakedInputs>();

export function getBakedInputs(material: Material): BakedInputs | undefined {
  return bakedInputs.get(material);
}

// three.js orders its lights anew for each frame, so a masked light is recognized by its direction.
const DECLARATIONS = `
varying vec3 vTexkilnLight;
uniform sampler2D texkilnDirection, texkilnMask;
uniform vec3 texkilnProbe[9];
#if TEXKILN_MASKED_LIGHTS > 0
uniform vec4 texkilnSources[TEXKILN_MASKED_LIGHTS];
uniform int texkilnChannels[TEXKILN_MASKED_LIGHTS];
IncidentLight texkilnMaskLight(IncidentLight light, vec3 position) {
  vec4 mask = textureLod(texkilnMask, vLightMapUv, 0.0);
  for (int k = 0; k < TEXKILN_MASKED_LIGHTS; ++k) {
    vec3 direction = normalize((viewMatrix * texkilnSources[k]).xyz - position * texkilnSources[k].w);
    if (distance(direction, light.direction) < 2e-4) light.color *= mask[texkilnChannels[k]];
  }
  return light;
}
#undef RE_Direct
#define RE_Direct(light, p, n, v, c, m, result) RE_Direct_Physical(texkilnMaskLight(light, p), p, n, v, c, m, result)
#endif
vec3 texkilnReadProbe(vec3 direction) {
  vec3 n = direction * mat3(viewMatrix);
  vec3 band1 = texkilnProbe[1] * n.y + texkilnProbe[2] * n.z + texkilnProbe[3] * n.x;
  vec3 band2 = (texkilnProbe[4] * n.x + texkilnProbe[5] * n.z) * n.y + texkilnProbe[7] * n.x * n.z +
      texkilnProbe[6] * (3.0 * n.z * n.z - 1.0) / sqrt(12.0) + texkilnProbe[8] * (n.x * n.x - n.y * n.y) / 2.0;
  return max(texkilnProbe[0] + band1 * sqrt(4.0 / 3.0) + band2 * sqrt(15.0 / 16.0), 0.0) * (sqrt(PI) / 2.0);
}
`;

// Baked light replaces the diffuse part of an environment map, and stands in for its reflection if there is none.
const LIGHTING = `
vec3 texkilnAmbient = irradiance;
#include <lights_fragment_maps>
{
  vec3 baked = TEXKILN_IRRADIANCE, reflected = TEXKILN_REFLECTED * RECIPROCAL_PI;
#ifdef TEXKILN_DIRECTION
  vec3 direction = mat3(viewMatrix) * (texture2D(texkilnDirection, vLightMapUv).xyz * 2.0 - 1.0);
  float fraction = min(length(direction), 1.0);
  direction -= nonPerturbedNormal * (2.0 * min(dot(direction, nonPerturbedNormal), 0.0));
  float cosine = max(dot(direction, nonPerturbedNormal), 0.04);
  vec3 toLight = direction / max(length(direction), 1e-6);
  PhysicalMaterial widened = material;
  widened.roughness = mix(1.0, material.roughness, sqrt(fraction));
  reflectedLight.directSpecular += baked * (fraction * fraction / cosine * saturate(dot(geometryNormal, toLight))) *
      BRDF_GGX(toLight, geometryViewDir, geometryNormal, widened) *
      (1.0 + material.specularColorBlended * (1.0 / (material.dfg.x + material.dfg.y) - 1.0));
  reflected *= 1.0 - fraction;
  baked *= 1.0 - fraction + fraction * max(1.0 + dot(direction, geometryNormal - nonPerturbedNormal) / cosine, 0.0);
#endif
  irradiance = texkilnAmbient + baked;
#ifndef USE_ENVMAP
  radiance += reflected;
#endif
}
`;

/** Fails if a version of three.js no longer has `anchor`. */
function replaceChunk(source: string, anchor: string, replacement: string): string {
  if (!source.includes(anchor)) throw new Error(`texkiln-three does not support this three.js: it has no "${anchor}".`);
  return source.replace(anchor, replacement);
}

function listDefines({ source, direction, mask, maskedLights = [] }: BakedInputs): string {
  const isProbe = typeof source === "object";
  const irradiance = isProbe
    ? "texkilnReadProbe(geometryNormal)"
    : source === "vertices"
      ? "(PI * vTexkilnLight)"
      : "lightMapIrradiance";
  return `
#define TEXKILN_IRRADIANCE ${irradiance}
#define TEXKILN_REFLECTED ${isProbe ? "texkilnReadProbe(reflect(-geometryViewDir, geometryNormal))" : "baked"}
#define TEXKILN_MASKED_LIGHTS ${mask ? maskedLights.length : 0}
${direction ? "#define TEXKILN_DIRECTION" : ""}
`;
}

/** Writes the light's world position and 1, or the direction to a sun and 0. */
function getSource(light: Light, target: Vector4): void {
  const position = new Vector3().setFromMatrixPosition(light.matrixWorld);
  const sun = (light as DirectionalLight).isDirectionalLight ? (light as DirectionalLight) : undefined;
  if (sun) position.sub(new Vector3().setFromMatrixPosition(sun.target.matrixWorld));
  target.set(position.x, position.y, position.z, sun ? 0 : 1);
}

export function applyBakedInputs(material: MeshStandardMaterial, inputs: BakedInputs): void {
  const { source, maskedLights = [] } = inputs;
  const defines = listDefines(inputs);
  const sources = maskedLights.map(() => new Vector4());
  bakedInputs.set(material, inputs);
  material.customProgramCacheKey = () => defines;
  material.onBeforeRender = () => {
    maskedLights.forEach(({ light }, index) => {
      getSource(light, sources[index] as Vector4);
    });
  };
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, {
      texkilnDirection: { value: inputs.direction },
      texkilnMask: { value: inputs.mask },
      texkilnProbe: { value: typeof source === "object" ? source.coefficients : null },
      texkilnSources: { value: sources },
      texkilnChannels: { value: maskedLights.map(({ channel }) => channel) },
    });
    // GLTFLoader puts the names of custom attributes in lower case.
    const attribute =
      source === "vertices" ? "attribute vec3 _texkiln_light;" : "const vec3 _texkiln_light = vec3(0.0);";
    shader.vertexShader = replaceChunk(
      shader.vertexShader,
      "void main() {",
      `${attribute}\nvarying vec3 vTexkilnLight;\nvoid main() {\nvTexkilnLight = _texkiln_light;`,
    );
    shader.fragmentShader = replaceChunk(
      shader.fragmentShader,
      "void main() {",
      `${defines}${DECLARATIONS}void main() {`,
    );
    if (source !== "none")
      shader.fragmentShader = replaceChunk(shader.fragmentShader, "#include <lights_fragment_maps>", LIGHTING);
  };
  material.needsUpdate = true;
}
