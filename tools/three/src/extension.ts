// The JSON of TEXKILN_lighting.

export const EXTENSION = "TEXKILN_lighting";
export const VERSION = 1;

export interface TextureInfo {
  index: number;
  texCoord?: number;
}

export interface MaterialLighting {
  lightTexture?: TextureInfo;
  directionTexture?: TextureInfo;
  shadowMaskTexture?: TextureInfo;
  vertexLight?: boolean;
}

export interface AtlasRect {
  scale: [number, number];
  offset: [number, number];
}

export interface NodeLighting {
  maskChannel?: number;
  atlasRect?: AtlasRect;
}
