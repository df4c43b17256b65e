import {
  FileLoader,
  type Light,
  LinearFilter,
  LoaderUtils,
  type Material,
  Mesh,
  MeshStandardMaterial,
  type Object3D,
  type Texture,
  Vector2,
} from "three";
import type { GLTFLoaderPlugin, GLTFParser } from "three/addons/loaders/GLTFLoader.js";
import { applyBakedInputs, type MaskedLight } from "./baked-material.ts";
import {
  type AtlasRect,
  EXTENSION,
  type MaterialLighting,
  type NodeLighting,
  type TextureInfo,
  VERSION,
} from "./extension.ts";
import { type DecodedLight, decodeRgbe } from "./rgbe.ts";

class LightingLoader {
  readonly #parser: GLTFParser;
  readonly #lightmaps = new Map<number, Promise<DecodedLight>>();
  readonly #materials = new Map<string, Promise<Material>>();
  readonly #maskedLights: MaskedLight[] = [];

  constructor(parser: GLTFParser) {
    this.#parser = parser;
  }

  async applyLighting(): Promise<void> {
    const version: number | undefined = this.#parser.json.extensions?.[EXTENSION]?.version;
    if (version === undefined) return;
    if (version !== VERSION)
      throw new Error(`${EXTENSION} has version ${version}, and texkiln-three reads ${VERSION}.`);
    const nodes: Object3D[] = await this.#parser.getDependencies("node");
    const nodeSet = new Set(nodes);
    // The loader makes children of a node's primitives and of its light.
    const listParts = (object: Object3D): Object3D[] => [
      object,
      ...object.children.filter((child) => !nodeSet.has(child)).flatMap(listParts),
    ];
    const parts = nodes.flatMap((node, index) => {
      const lighting: NodeLighting = this.#parser.json.nodes[index].extensions?.[EXTENSION] ?? {};
      return listParts(node).map((object) => ({ object, ...lighting }));
    });
    for (const { object, maskChannel } of parts) {
      if ((object as Light).isLight && maskChannel !== undefined)
        this.#maskedLights.push({ light: object as Light, channel: maskChannel });
    }
    await Promise.all(
      parts.map(async ({ object, atlasRect }) => {
        if (!(object instanceof Mesh && object.material instanceof MeshStandardMaterial)) return;
        const key = JSON.stringify([object.material.uuid, atlasRect]);
        if (!this.#materials.has(key)) this.#materials.set(key, this.#createMaterial(object.material, atlasRect));
        object.material = await this.#materials.get(key);
      }),
    );
  }

  async #loadTexture(info: TextureInfo | undefined): Promise<Texture | null> {
    return info ? await this.#parser.assignTexture({}, "map", info) : null;
  }

  async #readImageBytes(index: number): Promise<ArrayBuffer> {
    const { bufferView, uri } = this.#parser.json.images[index];
    if (bufferView !== undefined) return this.#parser.getDependency("bufferView", bufferView);
    const { manager, path, requestHeader } = this.#parser.options;
    const loader = new FileLoader(manager).setResponseType("arraybuffer").setRequestHeader(requestHeader);
    return (await loader.loadAsync(LoaderUtils.resolveURL(uri, path))) as ArrayBuffer;
  }

  async #loadLightmap(info: TextureInfo): Promise<DecodedLight> {
    const image: number = this.#parser.json.textures[info.index].source;
    const decoded = this.#lightmaps.get(image) ?? this.#readImageBytes(image).then(decodeRgbe);
    this.#lightmaps.set(image, decoded);
    const [{ texture, scale }, template] = await Promise.all([decoded, this.#loadTexture(info)]);
    if (!template) throw new Error(`The lightmap in image ${image} cannot be loaded.`);
    const { channel, wrapS, wrapT, offset, repeat, rotation } = template;
    const sampling = {
      channel,
      wrapS,
      wrapT,
      offset,
      repeat,
      rotation,
      minFilter: LinearFilter,
      magFilter: LinearFilter,
    };
    return { texture: Object.assign(texture.clone(), sampling), scale };
  }

  async #createMaterial(source: MeshStandardMaterial, rect: AtlasRect | undefined): Promise<Material> {
    const lighting: MaterialLighting | undefined = source.userData.gltfExtensions?.[EXTENSION];
    if (!lighting) return source;
    const [light, direction, mask] = await Promise.all([
      lighting.lightTexture && this.#loadLightmap(lighting.lightTexture),
      this.#loadTexture(lighting.directionTexture),
      this.#loadTexture(lighting.shadowMaskTexture),
    ]);
    const material = source.clone();
    // Without light, the mask fills the slot, for its UVs.
    material.lightMap = (light?.texture ?? mask)?.clone() ?? null;
    material.lightMapIntensity = Math.PI * (light?.scale ?? 0);
    if (rect && material.lightMap) {
      const scale = new Vector2(...rect.scale);
      material.lightMap.repeat.multiply(scale);
      material.lightMap.offset.multiply(scale).add(new Vector2(...rect.offset));
    }
    const lightSource = light ? "lightmap" : lighting.vertexLight ? "vertices" : "none";
    if (lightSource !== "none") material.aoMap = null; // Baked light holds the occlusion.
    applyBakedInputs(material, { source: lightSource, direction, mask, maskedLights: this.#maskedLights });
    return material;
  }
}

/** Makes a GLTFLoader apply texkiln's baked light: `loader.register(createLightingPlugin)`. */
export function createLightingPlugin(parser: GLTFParser): GLTFLoaderPlugin {
  // Under another name than the extension's, the loader keeps that in each material's userData.
  return { name: "texkiln", afterRoot: () => new LightingLoader(parser).applyLighting() };
}
