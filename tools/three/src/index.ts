export { LightProbes, loadLightProbes, type ProbeFile } from "./light-probes.ts";
export { createLightingPlugin } from "./loader-plugin.ts";
