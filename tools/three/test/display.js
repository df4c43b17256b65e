/** Returns the values that a display shows for linear `pixels`, from 0 to 1. */
export function toDisplay(pixels, exposure = 0) {
  return pixels.map((value) => {
    const x = Math.min(Math.max(value * 2 ** exposure, 0), 1);
    return x <= 0.0031308 ? 12.92 * x : 1.055 * x ** (1 / 2.4) - 0.055;
  });
}
