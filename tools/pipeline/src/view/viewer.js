// The WebGL 2 viewer of `texkiln view -o page.html`.

/**
 * @typedef {[number, number, number]} Vector
 * @typedef {{ png: string, rgbe: boolean, srgb: boolean, alpha: boolean }} ImageData
 * @typedef {{ image: number, uvSet: number, channel: number, transform: number[], wrap: [number, number],
 *   nearest: boolean, mips: boolean }} TextureData
 * @typedef {{ indices: string, attributes: Record<string, string>, textures: Record<string, TextureData>,
 *   color: number[], emissive: number[], factors: number[], normalScale: number[], cutoff: number, probe: number[],
 *   unlit: boolean, blends: boolean, usesAlpha: boolean, culls: boolean }} DrawData
 * @typedef {{ name: string, glsl: string, pbr: boolean, eye: Vector, forward: Vector, up: Vector, focalLength: number,
 *   center: Vector, radius: number, exposure: number, toneMap: number, background: [...Vector, number],
 *   images: ImageData[], draws: DrawData[] }} PageData
 */

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function getElement(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** @type {PageData} */
const data = JSON.parse(getElement("#data", HTMLScriptElement).text);
const canvas = getElement("canvas", HTMLCanvasElement);
const mapSelect = getElement("#map", HTMLSelectElement);
const exposureInput = getElement("#exposure", HTMLInputElement);
const statusText = getElement("#status", HTMLElement);
const gl = /** @type {WebGL2RenderingContext} */ (
  canvas.getContext("webgl2", { alpha: false, preserveDrawingBuffer: true })
);

const ATTRIBUTE_SIZES = { position: 3, normal: 3, tangent: 4, color: 4, light: 3, uv0: 2, uv1: 2, uv2: 2, uv3: 2 };
const MAP_LABELS = {
  shaded: "shaded",
  basecolor: "basecolor",
  light: "light",
  direction: "light-direction",
  mask: "shadow-mask",
  normal: "normal",
  metallic: "metallic",
  roughness: "roughness",
  occlusion: "occlusion",
  emissive: "emissive",
};
const SLOTS = [...Object.keys(MAP_LABELS).slice(1), "opacity", "transmission"];

/** @type {(a: Vector, b: Vector, scale: number) => Vector} */
const addScaled = (a, b, scale) => [a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale];
/** @type {(a: Vector, b: Vector) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector) => Vector} */
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @type {(v: Vector, axis: Vector, angle: number) => Vector} */
const rotateVector = (v, axis, angle) =>
  addScaled(addScaled(v, cross(axis, v), Math.sin(angle)), cross(axis, cross(axis, v)), 1 - Math.cos(angle));

/** @param {ImageData} image */
async function uploadImage(image) {
  const options = /** @type {const} */ ({ premultiplyAlpha: "none", colorSpaceConversion: "none" });
  const bitmap = await createImageBitmap(new Blob([Uint8Array.fromBase64(image.png)]), options);
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, image.srgb ? gl.SRGB8_ALPHA8 : gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
  if (!image.rgbe) gl.generateMipmap(gl.TEXTURE_2D);
  bitmap.close();
  return texture;
}

// A shared exponent cannot be filtered by the hardware.
const RGBE_GLSL = `
vec4 sample_rgbe(sampler2D image, vec2 uv) {
  vec2 size = vec2(textureSize(image, 0)), corner = floor(uv * size - 0.5), t = uv * size - 0.5 - corner;
  vec3 sum = vec3(0.0);
  for (int k = 0; k < 4; ++k) {
    vec2 offset = vec2(k & 1, k >> 1), weights = mix(1.0 - t, t, offset);
    vec4 texel = textureLod(image, (corner + offset + 0.5) / size, 0.0) * 255.0;
    sum += texel.rgb * (exp2(round(texel.a) - 136.0) * weights.x * weights.y);
  }
  return vec4(sum, 1.0);
}`;

/**
 * Returns the GLSL of read_SLOT(fallback).
 * @param {string} slot
 * @param {TextureData | undefined} texture
 */
function makeSlotGlsl(slot, texture) {
  const image = texture && data.images[texture.image];
  if (!texture || !image) return `vec4 read_${slot}(vec4 fallback) { return fallback; }`;
  const channel = slot === "opacity" ? (image.alpha ? 3 : 0) : texture.channel;
  const uv = `${slot}_transform * vec3(uv${texture.uvSet}.xy, 1.0)`;
  const value = `${image.rgbe ? "sample_rgbe" : "texture"}(${slot}_image, ${uv})${channel < 0 ? "" : `[${channel}]`}`;
  return `uniform sampler2D ${slot}_image;\nuniform mat3x2 ${slot}_transform;
vec4 read_${slot}(vec4 fallback) { return vec4(${value}); }`;
}

/** @type {Map<string, WebGLProgram>} */
const programs = new Map();

/** @param {DrawData} draw */
function getProgram(draw) {
  const names = Object.keys(ATTRIBUTE_SIZES);
  const header = "#version 300 es\nprecision highp float;\nprecision highp sampler2D;";
  const source = getElement("#shader", HTMLScriptElement).text;
  const vertex = [
    header,
    "#define VERTEX",
    ...names.map((name, location) => `layout(location = ${location}) in vec4 in_${name}; out vec4 ${name};`),
    `void pass_attributes() { ${names.map((name) => `${name} = in_${name};`).join(" ")} }`,
    source,
  ].join("\n");
  const fragment = [
    header,
    `in vec4 ${names.join(", ")};`,
    `const bool PBR = ${data.pbr && !draw.unlit}, USES_ALPHA = ${draw.usesAlpha};`,
    `const bool BAKED = ${"light" in draw.textures || "light" in draw.attributes};`,
    ...Object.keys(MAP_LABELS).map((name, index) => `#define MAP_${name} ${index}`),
    data.glsl,
    RGBE_GLSL,
    ...SLOTS.map((slot) => makeSlotGlsl(slot, draw.textures[slot])),
    source,
  ].join("\n");
  const cached = programs.get(fragment);
  if (cached) return cached;
  const program = gl.createProgram();
  for (const [type, text] of /** @type {const} */ ([
    [gl.VERTEX_SHADER, vertex],
    [gl.FRAGMENT_SHADER, fragment],
  ])) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(type));
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`${gl.getShaderInfoLog(shader)}`);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`${gl.getProgramInfoLog(program)}`);
  programs.set(fragment, program);
  return program;
}

/** @param {TextureData} texture */
function createSampler(texture) {
  const sampler = gl.createSampler();
  const wraps = [gl.REPEAT, gl.CLAMP_TO_EDGE, gl.MIRRORED_REPEAT];
  const isRgbe = data.images[texture.image]?.rgbe;
  const filter = isRgbe || texture.nearest ? gl.NEAREST : gl.LINEAR;
  gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_S, wraps[texture.wrap[0]] ?? gl.REPEAT);
  gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_T, wraps[texture.wrap[1]] ?? gl.REPEAT);
  gl.samplerParameteri(sampler, gl.TEXTURE_MAG_FILTER, filter);
  gl.samplerParameteri(sampler, gl.TEXTURE_MIN_FILTER, texture.mips && !isRgbe ? gl.LINEAR_MIPMAP_LINEAR : filter);
  return sampler;
}

/** @param {DrawData} draw */
function uploadDraw(draw) {
  const vertexArray = gl.createVertexArray();
  gl.bindVertexArray(vertexArray);
  /** @type {(target: number, base64: string) => Uint8Array} */
  const uploadBuffer = (target, base64) => {
    const bytes = Uint8Array.fromBase64(base64);
    gl.bindBuffer(target, gl.createBuffer());
    gl.bufferData(target, bytes, gl.STATIC_DRAW);
    return bytes;
  };
  /** @type {Vector} */
  const center = [0, 0, 0];
  Object.entries(ATTRIBUTE_SIZES).forEach(([name, size], location) => {
    const base64 = draw.attributes[name];
    if (base64 === undefined) return;
    const values = new Float32Array(uploadBuffer(gl.ARRAY_BUFFER, base64).buffer);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, size, gl.FLOAT, false, 0, 0);
    if (name !== "position" || !draw.blends) return;
    values.forEach((value, index) => {
      center[/** @type {0 | 1 | 2} */ (index % 3)] += (3 * value) / values.length;
    });
  });
  const indexCount = uploadBuffer(gl.ELEMENT_ARRAY_BUFFER, draw.indices).length / 4;
  const slots = Object.entries(draw.textures).map(([slot, texture]) => ({
    slot,
    texture,
    sampler: createSampler(texture),
  }));
  return { draw, vertexArray, center, indexCount, slots, program: getProgram(draw) };
}

const camera = { eye: data.eye, forward: data.forward, up: data.up, distance: 0 };

/**
 * @param {ReturnType<typeof uploadDraw>} mesh
 * @param {WebGLTexture[]} textures
 */
function drawMesh({ draw, vertexArray, indexCount, slots, program }, textures) {
  /** @type {(name: string) => WebGLUniformLocation | null} */
  const getLocation = (name) => gl.getUniformLocation(program, name);
  const far = Math.hypot(...addScaled(data.center, camera.eye, -1)) + 1.01 * data.radius;
  const near = Math.max(far - 2.02 * data.radius, far / 5000);
  const focalLength = data.focalLength * Math.min(1, canvas.width / canvas.height);
  gl.useProgram(program);
  gl.bindVertexArray(vertexArray);
  gl.uniform3fv(getLocation("eye"), camera.eye);
  gl.uniformMatrix3fv(getLocation("axes"), false, [
    ...cross(camera.forward, camera.up),
    ...camera.up,
    ...camera.forward,
  ]);
  gl.uniform4f(
    getLocation("projection"),
    (focalLength * canvas.height) / canvas.width,
    focalLength,
    (far + near) / (far - near),
    (-2 * far * near) / (far - near),
  );
  gl.uniform4fv(getLocation("color_factor"), draw.color);
  gl.uniform3fv(getLocation("emissive_factor"), draw.emissive);
  gl.uniform4fv(getLocation("factors"), draw.factors);
  gl.uniform2fv(getLocation("normal_scale"), draw.normalScale);
  gl.uniform3fv(getLocation("probe"), draw.probe);
  gl.uniform1f(getLocation("cutoff"), draw.cutoff);
  gl.uniform1f(getLocation("gain"), 2 ** exposureInput.valueAsNumber);
  gl.uniform1i(getLocation("map"), Object.keys(MAP_LABELS).indexOf(mapSelect.value));
  gl.uniform1i(getLocation("tone_map"), data.toneMap);
  slots.forEach(({ slot, texture, sampler }, unit) => {
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, textures[texture.image] ?? null);
    gl.bindSampler(unit, sampler);
    gl.uniform1i(getLocation(`${slot}_image`), unit);
    gl.uniformMatrix3x2fv(getLocation(`${slot}_transform`), false, texture.transform);
  });
  const isBlended = draw.blends && mapSelect.value === "shaded";
  gl.depthMask(!isBlended);
  isBlended || draw.culls ? gl.enable(gl.CULL_FACE) : gl.disable(gl.CULL_FACE);
  // Back faces come first. Each side multiplies what is behind it, and then adds its own colour.
  for (const culledFace of isBlended && !draw.culls ? [gl.FRONT, gl.BACK] : [gl.BACK]) {
    gl.cullFace(culledFace);
    for (const writesTransmittance of isBlended ? [true, false] : [false]) {
      gl.blendFunc(
        writesTransmittance ? gl.ZERO : gl.ONE,
        writesTransmittance ? gl.SRC_COLOR : isBlended ? gl.ONE : gl.ZERO,
      );
      gl.uniform1i(getLocation("writes_transmittance"), Number(writesTransmittance));
      gl.drawElements(gl.TRIANGLES, indexCount, gl.UNSIGNED_INT, 0);
    }
  }
}

/**
 * Turns the camera about the point that it looks at, and scales its distance from there.
 * @param {number} yaw
 * @param {number} pitch
 * @param {number} zoom
 */
function orbitCamera(yaw, pitch, zoom) {
  const target = addScaled(camera.eye, camera.forward, camera.distance);
  const right = cross(camera.forward, camera.up);
  for (const key of /** @type {const} */ (["forward", "up"])) {
    camera[key] = rotateVector(rotateVector(camera[key], right, -pitch), [0, 1, 0], -yaw);
  }
  camera.distance *= zoom;
  camera.eye = addScaled(target, camera.forward, -camera.distance);
}

/** @param {() => void} requestFrame */
function addControls(requestFrame) {
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons === 0) return;
    const [x, y] = [(4 * event.movementX) / canvas.clientHeight, (4 * event.movementY) / canvas.clientHeight];
    if (event.buttons === 1 && !event.shiftKey) {
      orbitCamera(x, y, 1);
    } else {
      const scale = camera.distance / data.focalLength / 2;
      camera.eye = addScaled(addScaled(camera.eye, cross(camera.forward, camera.up), -x * scale), camera.up, y * scale);
    }
    requestFrame();
  });
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    orbitCamera(0, 0, Math.exp(event.deltaY / 1000));
    requestFrame();
  });
  canvas.addEventListener("keydown", (event) => {
    /** @type {(negative: string, positive: string) => number} */
    const getStep = (negative, positive) => (Number(event.key === positive) - Number(event.key === negative)) / 10;
    orbitCamera(getStep("ArrowLeft", "ArrowRight"), getStep("ArrowUp", "ArrowDown"), Math.exp(getStep("+", "-")));
    requestFrame();
  });
  addEventListener("input", requestFrame);
  addEventListener("resize", requestFrame);
}

async function startViewer() {
  document.title = data.name;
  getElement("#name", HTMLElement).textContent = data.name;
  if (!gl) throw new Error("this browser has no WebGL 2");
  for (const [slot, label] of Object.entries(MAP_LABELS)) {
    const isOptional = ["direction", "mask", "occlusion"].includes(slot);
    if (!isOptional || data.draws.some((draw) => slot in draw.textures)) mapSelect.add(new Option(label, slot));
  }
  Object.assign(exposureInput, { min: data.exposure - 16, max: data.exposure + 16, value: data.exposure });
  camera.distance = Math.max(dot(addScaled(data.center, camera.eye, -1), camera.forward), data.radius / 4);
  const textures = await Promise.all(data.images.map(uploadImage));
  const meshes = data.draws.map(uploadDraw);
  gl.vertexAttrib4f(Object.keys(ATTRIBUTE_SIZES).indexOf("color"), 1, 1, 1, 1);
  gl.enable(gl.DEPTH_TEST);
  gl.enable(gl.BLEND);
  gl.depthFunc(gl.LEQUAL);
  const [red, green, blue, alpha] = data.background;
  gl.clearColor(...addScaled(addScaled([0, 0, 0], [red, green, blue], alpha), [0.125, 0.133, 0.149], 1 - alpha), 1);

  let isRequested = false;
  const drawFrame = () => {
    isRequested = false;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    /** @type {(mesh: ReturnType<typeof uploadDraw>) => number} */
    const getDepth = (mesh) => (mesh.draw.blends ? dot(mesh.center, camera.forward) : Number.MAX_VALUE);
    for (const mesh of meshes.toSorted((a, b) => getDepth(b) - getDepth(a))) drawMesh(mesh, textures);
    getElement("#stops", HTMLOutputElement).value = exposureInput.valueAsNumber.toFixed(1);
  };
  addControls(() => {
    if (!isRequested) requestAnimationFrame(drawFrame);
    isRequested = true;
  });
  drawFrame();
  statusText.textContent = "Drag to orbit, shift-drag to pan, scroll to zoom";
}

try {
  await startViewer();
} catch (error) {
  statusText.textContent = `The model cannot be shown: ${error}`;
}

export {};
