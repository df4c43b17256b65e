// A model with a quarter of the triangles must look like its source in three.js.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { callBrowser, directory, ROOT, runTexkiln, SIZE, saveFrames, validateModel } from "./harness.js";

const MIN_PSNR = 30;
// It has no triangles to spare, so it is only repacked.
const POT = join(ROOT, "examples/pot/pot.gltf");
const shared = process.env.TEXKILN_MODELS ? ["SheenChair", "ToyCar", "WaterBottle"] : [];
// OPTIMIZE_MODELS replaces the list by its own paths, which colons separate.
const paths = process.env.OPTIMIZE_MODELS?.split(":") ?? [
  POT,
  ...shared.map((name) => join(process.env.TEXKILN_MODELS, name, `${name}.gltf`)),
];

for (const path of paths) {
  const name = basename(path).split(".")[0];
  test(`optimize ${name}`, async (context) => {
    cpSync(dirname(path), join(directory, name), { recursive: true });
    const models = [join(name, basename(path)), `${name}.glb`];
    const [report] = runTexkiln(
      "optimize",
      models[0],
      "--triangles",
      path === POT ? "100%" : "25%",
      "-o",
      models[1],
    ).models;
    await validateModel(models[1]);
    const { errors, worst, actual, expected } = await callBrowser("compareSixViews", { models, size: SIZE });
    saveFrames(context.name, actual, expected);
    const toDecibels = (error) => -10 * Math.log10(error);
    const psnr = toDecibels(errors.reduce((sum, error) => sum + error) / errors.length);
    context.diagnostic(
      `${name}: ${psnr.toFixed(1)} dB, worst view ${toDecibels(errors[worst]).toFixed(1)} dB; triangles ${report.source_triangles} to ${report.triangles}; draw calls ${report.source_primitives} to ${report.primitives}`,
    );
    assert.ok(errors[worst] > 0, "the frames must show the models");
    assert.ok(psnr >= MIN_PSNR, `the PSNR is ${psnr} dB`);
  });
}
