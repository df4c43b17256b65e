import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after } from "node:test";
import { buildSync } from "esbuild";
import { encode } from "fast-png";
import validator from "gltf-validator";
import { chromium } from "playwright-core";

export { toDisplay } from "./display.js";

export const ROOT = resolve(import.meta.dirname, "../../..");
export const SIZE = 512;
export const directory = mkdtempSync(join(tmpdir(), "texkiln-three-"));

export function runTexkiln(...parameters) {
  const command = process.env.TEXKILN ?? join(ROOT, "build/release/texkiln");
  return JSON.parse(execFileSync(command, [...parameters.map(String), "--json", "--quiet"], { cwd: directory }));
}

/** Bakes `model` into the export `name`, and validates that. */
export async function exportModel(model, name, ...options) {
  runTexkiln("bake", model, "--size", 256, "--export", name, ...options);
  await validateModel(name);
}

/** Fails if gltf-validator finds an error in the file `name`. */
export async function validateModel(name) {
  const path = join(directory, name);
  const { issues } = await validator.validateBytes(readFileSync(path), {
    externalResourceFunction: async (uri) => readFileSync(join(dirname(path), decodeURIComponent(uri))),
  });
  assert.deepEqual(
    issues.messages.filter(({ severity }) => severity === 0),
    [],
  );
}

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
});
after(async () => {
  await browser.close();
  rmSync(directory, { recursive: true });
});

/** Opens a file of the test directory. Requests are answered from there, and never reach a network. */
export async function openPage(name) {
  const page = await browser.newPage({ viewport: { width: SIZE, height: SIZE } });
  const [errors, requests] = [[], []];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  await page.route(/^https?:/, (route) => {
    const path = decodeURIComponent(new URL(route.request().url()).pathname);
    requests.push(path);
    return route.fulfill({ path: join(directory, path) });
  });
  await page.goto(`http://localhost/${name}`);
  return { page, errors, requests };
}

buildSync({
  entryPoints: [join(import.meta.dirname, "browser.js")],
  bundle: true,
  outfile: join(directory, "browser.js"),
});
writeFileSync(join(directory, "index.html"), '<!doctype html><meta charset="utf-8"><script src="browser.js"></script>');
const { page, errors } = await openPage("index.html");

/** Calls a function of browser.js. */
export async function callBrowser(name, parameter) {
  const result = await page.evaluate(([key, value]) => globalThis[key](value), [name, parameter]);
  assert.deepEqual(errors.splice(0), []);
  return result;
}

/** Returns the linear pixels of `texkiln view`, with the bottom row first, and its camera. */
export async function renderView(model, ...options) {
  const { camera } = runTexkiln("view", model, "--size", SIZE, "--cull", "-o", "view.exr", ...options);
  return { camera, pixels: await callBrowser("readExr", "view.exr") };
}

/** Averages blocks of 2x2 pixels, since the two rasterizers snap vertices to different grids. */
function downsampleFrame(pixels) {
  const half = new Float32Array(pixels.length / 4);
  pixels.forEach((value, index) => {
    const [x, y] = [(index >> 2) % SIZE, Math.floor((index >> 2) / SIZE)];
    half[4 * ((y >> 1) * (SIZE / 2) + (x >> 1)) + (index & 3)] += value / 4;
  });
  return half;
}

/** Leaves both frames in build/three-frames, side by side. */
export function saveFrames(name, actual, expected) {
  const output = join(ROOT, "build/three-frames");
  const pair = new Uint8Array(2 * expected.length);
  expected.forEach((value, index) => {
    const first = (SIZE - 1 - Math.floor(index / (4 * SIZE))) * 8 * SIZE + (index % (4 * SIZE));
    pair[first] = index % 4 === 3 ? 255 : 255 * actual[index];
    pair[first + 4 * SIZE] = index % 4 === 3 ? 255 : 255 * value;
  });
  mkdirSync(output, { recursive: true });
  writeFileSync(join(output, `${name}.png`), encode({ width: 2 * SIZE, height: SIZE, data: pair }));
}

/** Returns the RMS difference of the antialiased colours, over the values that are not 0 in both frames. */
export function compareFrames(name, actual, expected) {
  saveFrames(name, actual, expected);
  const [first, second] = [actual, expected].map(downsampleFrame);
  let [sum, count] = [0, 0];
  first.forEach((value, index) => {
    if (index % 4 === 3 || (value === 0 && second[index] === 0)) return;
    sum += (value - second[index]) ** 2;
    ++count;
  });
  assert.ok(count > (0.3 * first.length) / 4, "a tenth of the frame must show something");
  return Math.sqrt(sum / count);
}
