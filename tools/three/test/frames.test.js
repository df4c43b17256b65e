// three.js and the viewer page must show what `texkiln view` shows.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { decode } from "fast-png";
import {
  callBrowser,
  compareFrames,
  directory,
  exportModel,
  openPage,
  ROOT,
  renderView,
  runTexkiln,
  SIZE,
  toDisplay,
} from "./harness.js";

const MAX_RMS = 0.02;
const HALL = join(ROOT, "examples/hall/hall.obj");
const POT = join(ROOT, "examples/pot/pot.gltf");
const DAYLIGHT = ["--rays", 16, "--sun", "-3,2.2,1,9,1,0.9,0.75", "--sky", "0.9,1.1,1.5"];
const HALL_CAMERA = ["--eye", "0,1.5,4.6", "--look-at", "0,1.3,0", "--fov", 60];
const LIGHT = ["--map", "light"];

async function expectSameFrames(context, model, view = [], { exposure = 0, ...options } = {}) {
  const expected = await renderView(model, ...view, ...(options.probes ? ["--probes", options.probes] : []));
  const actual = await callBrowser("renderModel", { model, camera: expected.camera, size: SIZE, ...options });
  const rms = compareFrames(context.name, toDisplay(actual.pixels, exposure), toDisplay(expected.pixels, exposure));
  context.diagnostic(`RMS difference: ${(100 * rms).toFixed(2)}%`);
  assert.ok(rms < MAX_RMS, `the RMS difference is ${rms}`);
  return actual;
}

test("lightmap", async (context) => {
  await exportModel(HALL, "hall.gltf", ...LIGHT, ...DAYLIGHT);
  await expectSameFrames(context, "hall.gltf", HALL_CAMERA);
  // The comparison must notice a missing lightmap.
  await assert.rejects(
    expectSameFrames({ name: "no plug-in", diagnostic() {} }, "hall.gltf", HALL_CAMERA, { usesPlugin: false }),
    /RMS/,
  );
});

test("directional lightmap", async (context) => {
  await exportModel(POT, "pot.glb", ...LIGHT, "--directional", "--sun", "2,1,1", "--sky", 0.2);
  await expectSameFrames(context, "pot.glb");
});

test("physical units", async (context) => {
  await exportModel(POT, "bright.glb", ...LIGHT, "--sun", "2,1,1,300000", "--sky", 20000);
  await expectSameFrames(context, "bright.glb", [], { exposure: -17 });
});

test("shadow mask", async (context) => {
  const lights = [...DAYLIGHT, "--point", "1,2,1,3", "--light-mode", "*=indirect"];
  await exportModel(HALL, "mixed.glb", "--map", "light,shadow-mask", ...lights);
  await expectSameFrames(context, "mixed.glb", HALL_CAMERA);
});

test("shadow mask alone", async (context) => {
  await exportModel(HALL, "live.glb", "--map", "shadow-mask", "--point", "1,2,3,9");
  await expectSameFrames(context, "live.glb", HALL_CAMERA);
});

test("vertex light and probes", async (context) => {
  await exportModel(HALL, "parts.glb", ...LIGHT, ...DAYLIGHT, "--vertex-light", "column*", "--exclude", "ball*");
  runTexkiln("probes", HALL, ...DAYLIGHT, "--grid", "5,3,7", "-o", "hall.json");
  await expectSameFrames(context, "parts.glb", HALL_CAMERA, { probes: "hall.json" });
});

test("unlit export without the plug-in", async (context) => {
  await exportModel(HALL, "unlit.glb", ...LIGHT, ...DAYLIGHT, "--unlit", "--vertex-light", "ball*");
  await expectSameFrames(context, "unlit.glb", HALL_CAMERA, { usesPlugin: false });
});

test("shared instances", async (context) => {
  await exportModel(POT, "one.gltf", "--map", "mask", "-o", "unused");
  const root = JSON.parse(readFileSync(join(directory, "one.gltf")));
  const { mesh } = root.nodes.find((node) => "mesh" in node);
  root.nodes = [0, 1, 2].map((k) => ({ mesh, translation: [1.2 * k, 0, 0.3 * k], scale: Array(3).fill(1 - k / 5) }));
  root.scenes = [{ nodes: [0, 1, 2] }];
  writeFileSync(join(directory, "three.gltf"), JSON.stringify(root));
  await exportModel("three.gltf", "shared.glb", ...LIGHT, "--share-instances", "--point", "0.6,1.5,1");
  const { geometryCount } = await expectSameFrames(context, "shared.glb", ["--fov", 25]);
  assert.equal(geometryCount, root.meshes[mesh].primitives.length);
});

test("reflection cube map", async (context) => {
  const colors = ["1 0 0", "0 1 1", "0 1 0", "1 0 1", "0 0 1", "1 1 0"];
  const faces = ["2 6 8 4", "1 3 7 5", "3 4 8 7", "1 5 6 2", "5 7 8 6", "1 2 4 3"];
  const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((k) => `v ${k & 1 ? 1 : -1} ${k & 2 ? 1 : -1} ${k & 4 ? 1 : -1}`);
  writeFileSync(join(directory, "box.mtl"), colors.map((color, k) => `newmtl m${k}\nKd 0 0 0\nKe ${color}\n`).join(""));
  writeFileSync(
    join(directory, "box.obj"),
    ["mtllib box.mtl", ...corners, ...faces.map((face, k) => `usemtl m${k}\nf ${face}`)].join("\n"),
  );
  runTexkiln(
    "probes",
    "box.obj",
    "--at",
    "0.4,-0.3,0.2",
    "--cube",
    256,
    "--rays",
    16,
    "--bounces",
    0,
    "-o",
    "box.json",
  );
  for (const target of ["1,1,1", "-1,-1,-1"]) {
    const { camera, pixels } = await renderView(
      "box.obj",
      "--eye",
      "0.4,-0.3,0.2",
      `--look-at=${target}`,
      "--fov",
      100,
      "--aa",
      4,
    );
    const actual = await callBrowser("renderReflection", { probes: "box.json", camera, size: SIZE });
    // Only the pixels on the edges between faces may differ.
    const wrongCount = actual.filter((value, index) => Math.abs(value - pixels[index]) > 0.5).length;
    context.diagnostic(`${wrongCount} values differ`);
    assert.ok(wrongCount < 0.005 * pixels.length);
  }
});

test("viewer page", async (context) => {
  await exportModel(
    POT,
    "<img src=x>.glb",
    "--map",
    "light,shadow-mask",
    "--directional",
    "--sun",
    "2,1,1",
    "--sky",
    0.2,
    "--point",
    "-1,2,2",
    "--light-mode",
    "point1=indirect",
  );
  const options = ["<img src=x>.glb", "--size", SIZE, "--background", "0,0,0"];
  runTexkiln("view", ...options, "-o", "page.html");
  const { page, errors, requests } = await openPage("page.html");
  await page.getByText("Drag to orbit").waitFor();
  assert.equal(await page.locator("#name").textContent(), options[0]);
  const captureFrame = async () => {
    const url = await page.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      return document.querySelector("canvas").toDataURL();
    });
    const { data, channels } = decode(Uint8Array.fromBase64(url.split(",")[1]));
    const getPixel = (k) => (SIZE - 1 - Math.floor(k / SIZE)) * SIZE + (k % SIZE);
    return Array.from({ length: 4 * SIZE * SIZE }, (_, k) =>
      k % 4 === 3 ? 1 : data[getPixel(k >> 2) * channels + (k % 4)] / 255,
    );
  };
  for (const [map, view] of [
    ["shaded", []],
    ["basecolor", ["--map", "basecolor"]],
  ]) {
    await page.locator("#map").selectOption(map);
    const expected = toDisplay((await renderView(options[0], "--aa", 4, ...view)).pixels);
    // On the silhouette, the page averages its samples in sRGB, and `view` in linear light.
    const clearSilhouette = (pixels) => pixels.map((value, index) => (expected[index | 3] < 0.999 ? 0 : value));
    const rms = compareFrames(`page ${map}`, clearSilhouette(await captureFrame()), clearSilhouette(expected));
    context.diagnostic(`${map}: RMS difference ${(100 * rms).toFixed(2)}%`);
    assert.ok(rms < MAX_RMS);
  }
  const before = await captureFrame();
  await page.locator("canvas").press("ArrowLeft");
  assert.notDeepEqual(await captureFrame(), before);
  assert.deepEqual([errors, requests], [[], ["/page.html"]]);
});

const models = process.env.TEXKILN_MODELS;
for (const [name, path, options, view] of [
  [
    "living_room",
    "living_room/living_room.glb",
    ["--sky", 4],
    ["--eye", "3.3,2.2,-1.7", "--look-at=-1,1.3,2", "--fov", 55],
  ],
  [
    "CornellBox",
    "CornellBox/CornellBox.glb",
    ["--rays", 16, "--denoise"],
    ["--eye=-278,273,700", "--look-at=-278,273,-280"],
  ],
  ["LightsPunctualLamp", "LightsPunctualLamp/LightsPunctualLamp.gltf", ["--rays", 16, "--denoise"], []],
]) {
  test(name, { skip: !models && "TEXKILN_MODELS is not set" }, async (context) => {
    await exportModel(join(models, path), `${name}.glb`, ...LIGHT, "--directional", ...options);
    await expectSameFrames(context, `${name}.glb`, view);
  });
}
