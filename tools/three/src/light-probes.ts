import {
  Box3,
  DataTexture,
  DataUtils,
  EquirectangularReflectionMapping,
  FileLoader,
  FloatType,
  HalfFloatType,
  LinearFilter,
  LoaderUtils,
  type LoadingManager,
  MathUtils,
  Mesh,
  MeshStandardMaterial,
  type Object3D,
  RGBAFormat,
  SphericalHarmonics3,
  Vector3,
} from "three";
import { EXRLoader } from "three/addons/loaders/EXRLoader.js";
import { applyBakedInputs, getBakedInputs } from "./baked-material.ts";

type Triple = [number, number, number];

/** The JSON that `texkiln probes` writes. */
export interface ProbeFile {
  version: number;
  grid?: { counts: Triple; origin: Triple; spacing: Triple };
  probes: { position: Triple; sh: Triple[]; valid: boolean; cube?: string[] }[];
}

interface WeightedProbe {
  sh: Triple[];
  weight: number;
}

/** Returns the face of a cube map in `direction`, and the coordinates on it, from -1 to 1 rightwards and downwards. */
function projectToCube({ x, y, z }: Vector3): Triple {
  const major = Math.max(Math.abs(x), Math.abs(y), Math.abs(z));
  if (Math.abs(x) === major) return [x > 0 ? 0 : 1, -z / x, -y / major];
  if (Math.abs(y) === major) return [y > 0 ? 2 : 3, x / major, z / y];
  return [z > 0 ? 4 : 5, x / z, -y / major];
}

export class LightProbes {
  readonly file: ProbeFile;
  readonly #baseUrl: string;
  readonly #manager: LoadingManager | undefined;
  readonly #owners = new WeakMap<Object3D, MeshStandardMaterial>();

  /** `baseUrl` is the directory of the cube maps. */
  constructor(file: ProbeFile, baseUrl = "", manager?: LoadingManager) {
    if (file.version !== 1) throw new Error(`The probe file has version ${file.version}, and texkiln-three reads 1.`);
    this.file = file;
    this.#baseUrl = baseUrl;
    this.#manager = manager;
  }

  /** Blends the probes around a world `position`. The result also suits a LightProbe. */
  sampleRadiance(position: Vector3, target = new SphericalHarmonics3()): SphericalHarmonics3 {
    const inCell = this.#findCellProbes(position);
    const probes = inCell.length > 0 ? inCell : this.#findNearestProbes(position);
    const totalWeight = probes.reduce((sum, { weight }) => sum + weight, 0);
    const term = new SphericalHarmonics3();
    target.zero();
    for (const { sh, weight } of probes) target.addScaledSH(term.fromArray(sh.flat()), weight / totalWeight);
    return target;
  }

  /**
   * Lights the meshes of `object` that have no baked light, with the probes at the centre of its bounds. Call it again
   * whenever the object has moved. The first call gives each mesh a copy of its material.
   */
  lightObject(object: Object3D): void {
    object.updateWorldMatrix(true, true);
    const radiance = this.sampleRadiance(new Box3().setFromObject(object).getCenter(new Vector3()));
    object.traverse((mesh) => {
      if (!(mesh instanceof Mesh && mesh.material instanceof MeshStandardMaterial)) return;
      const inputs = getBakedInputs(mesh.material);
      if (inputs?.source === "lightmap" || inputs?.source === "vertices") return;
      if (this.#owners.get(mesh) === mesh.material && inputs?.source instanceof SphericalHarmonics3) {
        inputs.source.copy(radiance);
        return;
      }
      const material = mesh.material.clone();
      applyBakedInputs(material, { ...inputs, source: radiance.clone() });
      this.#owners.set(mesh, material);
      mesh.material = material;
    });
  }

  /** Loads cube map number `index` for `scene.environment` or a material's `envMap`. three.js prefilters it itself. */
  async loadReflection(index = 0): Promise<DataTexture> {
    const name = this.file.probes.filter(({ cube }) => cube)[index]?.cube?.[0];
    if (name === undefined) throw new Error(`The probe file has no cube map ${index}. Bake one with --at and --cube.`);
    const loader = new EXRLoader(this.#manager).setDataType(FloatType);
    const { image } = await loader.loadAsync(LoaderUtils.resolveURL(encodeURIComponent(name), this.#baseUrl));
    const size = image.width;
    // three.js mirrors cube textures and not panoramas, and needs at least this height to prefilter one.
    const height = Math.max(2 * size, 64);
    const texels = new Uint16Array(8 * height * height);
    const direction = new Vector3();
    const toIndex = (coordinate: number): number => Math.min(Math.floor(((coordinate + 1) * size) / 2), size - 1);
    for (let k = 0; k < 2 * height * height; ++k) {
      const latitude = ((Math.floor(k / (2 * height)) + 0.5) / height - 0.5) * Math.PI;
      const longitude = (((k % (2 * height)) + 0.5) / height - 1) * Math.PI;
      direction.set(Math.cos(longitude), Math.tan(latitude), Math.sin(longitude));
      const [face, u, v] = projectToCube(direction);
      const first = 4 * ((image.height - 1 - face * size - toIndex(v)) * size + toIndex(u)); // Rows are bottom up.
      for (let channel = 0; channel < 4; ++channel) {
        texels[4 * k + channel] = DataUtils.toHalfFloat(Math.min(image.data?.[first + channel] ?? 0, 65504));
      }
    }
    const texture = new DataTexture(
      texels,
      2 * height,
      height,
      RGBAFormat,
      HalfFloatType,
      EquirectangularReflectionMapping,
    );
    return Object.assign(texture, { minFilter: LinearFilter, magFilter: LinearFilter, needsUpdate: true });
  }

  #findCellProbes(position: Vector3): WeightedProbe[] {
    const { grid, probes } = this.file;
    const weighted: WeightedProbe[] = [];
    for (let corner = 0; grid && corner < 8; ++corner) {
      let [weight, index] = [1, 0];
      for (const axis of [2, 1, 0] as const) {
        const last = grid.counts[axis] - 1;
        const cell = MathUtils.clamp((position.getComponent(axis) - grid.origin[axis]) / grid.spacing[axis], 0, last);
        const step = (corner >> axis) & 1;
        weight *= step ? cell % 1 : 1 - (cell % 1);
        index = index * grid.counts[axis] + Math.min(Math.floor(cell) + step, last);
      }
      const probe = probes[index];
      if (weight > 0 && probe?.valid) weighted.push({ sh: probe.sh, weight });
    }
    return weighted;
  }

  #findNearestProbes(position: Vector3): WeightedProbe[] {
    const point = new Vector3();
    return this.file.probes
      .filter(({ valid }) => valid)
      .map((probe) => ({
        sh: probe.sh,
        weight: 1 / (point.fromArray(probe.position).distanceToSquared(position) + 1e-20),
      }))
      .sort((a, b) => b.weight - a.weight)
      .slice(0, 4);
  }
}

export async function loadLightProbes(url: string, manager?: LoadingManager): Promise<LightProbes> {
  const file: unknown = await new FileLoader(manager).setResponseType("json").loadAsync(url);
  return new LightProbes(file as ProbeFile, LoaderUtils.extractUrlBase(url), manager);
}
