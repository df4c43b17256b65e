// Runs in Chromium.
import * as THREE from "three";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { EXRLoader } from "three/addons/loaders/EXRLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { createLightingPlugin, loadLightProbes } from "../src/index.ts";
import { toDisplay } from "./display.js";

const renderer = new THREE.WebGLRenderer();

function createCamera({ clip_from_camera, camera_from_world }) {
  const camera = new THREE.PerspectiveCamera();
  camera.projectionMatrix.fromArray(clip_from_camera);
  camera.projectionMatrixInverse.copy(camera.projectionMatrix).invert();
  camera.applyMatrix4(new THREE.Matrix4().fromArray(camera_from_world).invert());
  return camera;
}

/** Returns linear RGBA, with the bottom row first. */
function renderPixels(scene, camera, size, samples = 0) {
  const target = new THREE.WebGLRenderTarget(size, size, { type: THREE.FloatType, samples });
  const pixels = new Float32Array(4 * size * size);
  renderer.setRenderTarget(target);
  renderer.render(scene, camera);
  renderer.readRenderTargetPixels(target, 0, 0, size, size, pixels);
  target.dispose();
  return pixels;
}

globalThis.renderModel = async ({ model, camera, size, probes, usesPlugin = true }) => {
  const loader = new GLTFLoader();
  if (usesPlugin) loader.register(createLightingPlugin);
  const gltf = await loader.loadAsync(model);
  if (probes) {
    const lightProbes = await loadLightProbes(probes);
    for (const object of gltf.scene.children) lightProbes.lightObject(object);
  }
  const geometries = new Set();
  gltf.scene.traverse((object) => object.isMesh && geometries.add(object.geometry));
  return {
    pixels: renderPixels(new THREE.Scene().add(gltf.scene), createCamera(camera), size),
    geometryCount: geometries.size,
  };
};

/** Draws the unlit base colour on a canvas. Returns its sRGB bytes, with the bottom row first. */
globalThis.renderBaseColor = async ({ model, camera, size, antialias = false, anisotropy = 1, gain = 1 }) => {
  const { scene } = await new GLTFLoader().loadAsync(model);
  scene.traverse((object) => {
    if (!object.isMesh) return;
    const { map, color, side } = object.material;
    if (map) map.anisotropy = anisotropy;
    object.material = new THREE.MeshBasicMaterial({ map, side, color: color.clone().multiplyScalar(gain) });
  });
  const canvasRenderer = new THREE.WebGLRenderer({ antialias });
  canvasRenderer.setSize(size, size, false);
  canvasRenderer.render(scene, createCamera(camera));
  const gl = canvasRenderer.getContext();
  const pixels = new Uint8Array(4 * size * size);
  gl.readPixels(0, 0, size, size, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  canvasRenderer.dispose();
  return pixels;
};

let environment;

/**
 * Renders two models in a studio, a third into their first animation, along the six axes. Returns the mean squared error
 * of each view, and the frames of the worst.
 */
globalThis.compareSixViews = async ({ models, size }) => {
  environment ??= new THREE.PMREMGenerator(renderer).fromScene(new RoomEnvironment(), 0.04, 0.1, 100, {
    size: 64,
  }).texture;
  let box;
  const frames = [];
  for (const model of models) {
    const { scene: root, animations } = await new GLTFLoader().loadAsync(model);
    if (animations.length > 0) {
      const mixer = new THREE.AnimationMixer(root);
      mixer.clipAction(animations[0]).play();
      mixer.update(animations[0].duration / 3);
    }
    const scene = Object.assign(new THREE.Scene().add(root), { environment, background: new THREE.Color(0x808080) });
    scene.updateMatrixWorld();
    box ??= new THREE.Box3().setFromObject(root, true);
    const [center, side] = [box.getCenter(new THREE.Vector3()), Math.max(...box.getSize(new THREE.Vector3()))];
    const camera = new THREE.PerspectiveCamera(30, 1, side, 4 * side);
    frames.push(
      [0, 1, 2, 3, 4, 5].map((view) => {
        camera.position
          .set(0, 0, 0)
          .setComponent(view >> 1, (view & 1 ? -2.5 : 2.5) * side)
          .add(center);
        camera.lookAt(center);
        return toDisplay(renderPixels(scene, camera, size, 4));
      }),
    );
  }
  const [expected, actual] = frames;
  const errors = expected.map(
    (frame, view) =>
      frame.reduce((sum, value, k) => (k % 4 === 3 ? sum : sum + (value - actual[view][k]) ** 2), 0) /
      (3 * size * size),
  );
  const worst = errors.indexOf(Math.max(...errors));
  return { errors, worst, actual: actual[worst], expected: expected[worst] };
};

globalThis.renderReflection = async ({ probes, camera, size }) => {
  const background = await (await loadLightProbes(probes)).loadReflection();
  return renderPixels(Object.assign(new THREE.Scene(), { background }), createCamera(camera), size);
};

globalThis.readExr = async (url) => (await new EXRLoader().setDataType(THREE.FloatType).loadAsync(url)).image.data;
