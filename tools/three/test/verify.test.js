// `texkiln verify` must pass right frames of three.js on SwiftShader, which shares no code with us or with Mesa.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { callBrowser, directory, ROOT, runTexkiln } from "./harness.js";

const SIZE = 128;
const CAMERA = ["--orbit", "30,25"];
runTexkiln(
  "bake",
  join(ROOT, "examples/rock/rock.obj"),
  "--size",
  256,
  "--map",
  "basecolor",
  "--shader",
  join(ROOT, "examples/rock/rock.frag"),
  "--texture",
  `stone=${join(ROOT, "examples/rock/stone.png")}:srgb`,
  "--rename",
  "albedo=basecolor",
  "--export",
  "rock.glb",
);
const { camera } = runTexkiln("view", "rock.glb", ...CAMERA, "--size", SIZE, "-o", "view.png");

/** Returns "pass" or "fail", followed by the diagnoses and the inferred properties. */
async function verifyFrame(options, ...parameters) {
  const pixels = await callBrowser("renderBaseColor", { model: "rock.glb", camera, size: SIZE, ...options });
  writeFileSync(join(directory, "frame.bin"), Uint8Array.from(pixels));
  let report;
  try {
    report = runTexkiln(
      "verify",
      "rock.glb",
      "frame.bin",
      "--raw",
      "rgba8",
      "--size",
      SIZE,
      "--flip-y",
      "--cull",
      "--background",
      "0,0,0,1",
      ...CAMERA,
      ...parameters,
    );
  } catch (error) {
    report = JSON.parse(error.stdout);
  }
  const [{ diagnoses, inferred }] = report.cases;
  const names = [...diagnoses.map(({ fault }) => fault), ...inferred.map(({ property }) => property)];
  return [report.passed ? "pass" : "fail", ...names].join(" ");
}

test("a plain frame shows its subpixel bits", async () => {
  assert.equal(await verifyFrame({}), "pass subpixel-bits");
  assert.equal(await verifyFrame({}, "--subpixel-bits", 8), "fail subpixel-bits");
});

test("multisampling", async () => {
  assert.match(await verifyFrame({ antialias: true }, "--aa", 4), /^pass .*multisampling/);
  assert.match(await verifyFrame({}, "--aa", 4), /^fail/);
});

test("anisotropy", async () => {
  assert.match(await verifyFrame({ anisotropy: 16 }), /^pass .*anisotropy/);
});

test("a gain of 2% fails", async () => {
  assert.match(await verifyFrame({ gain: 0.98 }), /^fail gain/);
});
