import { decode } from "fast-png";
import { DataTexture, RGBFormat, UnsignedInt5999Type } from "three";

export interface DecodedLight {
  texture: DataTexture;
  /** Multiplies the texture's values. */
  scale: number;
}

/**
 * Converts an RGBE PNG to RGB9E5, which a GPU can filter. Its 5-bit exponent counts down from the brightest texel.
 * A canvas cannot read the PNG: it would premultiply the colours by the exponent.
 */
export function decodeRgbe(png: ArrayBuffer): DecodedLight {
  const { width, height, channels, depth, data } = decode(png);
  if (channels !== 4 || depth !== 8) throw new Error("An RGBE lightmap must be a PNG with 8-bit RGBA.");
  const texels = new Uint32Array(Uint8Array.from(data).buffer);
  const maxExponent = texels.reduce((max, texel) => Math.max(max, texel >>> 24), 0);
  const packed = texels.map((texel) => {
    const exponent = (texel >>> 24) - maxExponent + 31;
    const mantissas = (texel & 255) | (((texel >>> 8) & 255) << 9) | (((texel >>> 16) & 255) << 18);
    return exponent < 0 ? 0 : mantissas | (exponent << 27);
  });
  // RGB9E5 is mantissa * 2^(exponent - 24), and RGBE mantissa * 2^(exponent - 136).
  return {
    texture: new DataTexture(packed, width, height, RGBFormat, UnsignedInt5999Type),
    scale: 2 ** (maxExponent - 136 - (31 - 24)),
  };
}
