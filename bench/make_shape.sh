#!/usr/bin/env bash
# Prints a model for benchmarks, as OBJ.
#
# usage: bench/make_shape.sh knot|whole|slivers|specks|crumbs [TRIANGLES]
#
#   knot     a bumpy trefoil that shadows itself, with normals; its 64 rotated charts cover 71% of the map
#   whole    one triangle over half of the map, and one over the other half
#   slivers  long, thin triangles that cross the map at a slant
#   specks   a fine grid, whose triangles are smaller than a texel
#   crumbs   tiny objects of two triangles, each an island, in 16 materials
set -euo pipefail

LC_ALL=C awk -v shape="${1:?name a shape: knot, whole, slivers, specks or crumbs}" -v triangles="${2:-2}" '
function vertex(u, v) {
  printf "v %.7f %.7f %.7f\nvt %.7f %.7f\n", u, v, 0.1 * sin(19 * u) * cos(23 * v), u, v
}
function quad(a, b, c, d) { printf "f %d/%d %d/%d %d/%d\nf %d/%d %d/%d %d/%d\n", a, a, b, b, c, c, a, a, c, c, d, d }
function grid(across, down, low, side, slant,   x, y, first) {
  for (y = 0; y <= down; y++) for (x = 0; x <= across; x++)
    vertex(low + (side - slant) * x / across + slant * y / down, low + side * y / down)
  for (y = 0; y < down; y++) for (x = 0; x < across; x++) {
    first = y * (across + 1) + x + 1
    quad(first, first + 1, first + across + 2, first + across + 1)
  }
}
# Sets px, py and pz to the surface point at angle a along the knot and b around its tube.
function knot_point(a, b,   ring, tx, ty, tz, flat, full, sx, sy, radius) {
  ring = 2 + cos(3 * a)
  tx = -3 * sin(3 * a) * cos(2 * a) - 2 * ring * sin(2 * a)
  ty = -3 * sin(3 * a) * sin(2 * a) + 2 * ring * cos(2 * a)
  tz = 3 * cos(3 * a)
  flat = sqrt(tx * tx + ty * ty); full = sqrt(flat * flat + tz * tz); sx = ty / flat; sy = -tx / flat
  radius = 0.6 + 0.1 * sin(36 * a) * sin(4 * b)
  px = ring * cos(2 * a) + radius * (cos(b) * sx + sin(b) * sy * tz / full)
  py = ring * sin(2 * a) + radius * (cos(b) * sy - sin(b) * sx * tz / full)
  pz = sin(3 * a) + radius * sin(b) * flat / full
}
function knot_vertex(a, b, u, v,   ax, ay, az, bx, by, bz, nx, ny, nz, norm) {
  knot_point(a + 1e-5, b); ax = px; ay = py; az = pz
  knot_point(a, b + 1e-5); bx = px; by = py; bz = pz
  knot_point(a, b); ax -= px; ay -= py; az -= pz; bx -= px; by -= py; bz -= pz
  nx = ay * bz - az * by; ny = az * bx - ax * bz; nz = ax * by - ay * bx; norm = sqrt(nx * nx + ny * ny + nz * nz)
  printf "v %.6f %.6f %.6f\nvt %.7f %.7f\nvn %.5f %.5f %.5f\n", px, py, pz, u, v, nx / norm, ny / norm, nz / norm
}
function corner(i) { return i "/" i "/" i }
function knot_chart(chart, n,   turn, angle, x, y, s, t, i) {
  turn = 8 * atan2(1, 1); angle = 0.12 * sin(7 * chart)
  for (y = 0; y <= n; y++) for (x = 0; x <= n; x++) {
    s = 0.84 * (x / n - 0.5); t = 0.84 * (y / n - 0.5)
    knot_vertex(turn * (int(chart / 2) + x / n) / 32, turn * (chart % 2 + y / n) / 2,
      (chart % 8 + 0.5 + s * cos(angle) - t * sin(angle)) / 8, (int(chart / 8) + 0.5 + s * sin(angle) + t * cos(angle)) / 8)
  }
  for (y = 0; y < n; y++) for (x = 0; x < n; x++) {
    i = (chart * (n + 1) + y) * (n + 1) + x + 1
    print "f", corner(i), corner(i + 1), corner(i + n + 2) "\nf", corner(i), corner(i + n + 2), corner(i + n + 1)
  }
}
BEGIN {
  n = int(sqrt(triangles / 2))
  if (shape == "knot") for (k = 0; k < 64; k++) knot_chart(k, int(sqrt(triangles / 128) + 0.5))
  else if (shape == "whole") grid(1, 1, 0, 1, 0)
  else if (shape == "slivers") grid(triangles / 2, 1, 0.02, 0.96, 0.4)
  else if (shape == "specks") grid(n, n, 0.02, 0.96, 0.05)
  else if (shape == "crumbs") for (k = 0; k < n * n; k++) {
    u = (k % n + 0.2) / n; v = (int(k / n) + 0.2) / n; side = 0.6 / n
    printf "o crumb%d\nusemtl m%d\n", k, k * 7 % 16
    vertex(u, v); vertex(u + side, v); vertex(u + side, v + side); vertex(u, v + side)
    quad(4 * k + 1, 4 * k + 2, 4 * k + 3, 4 * k + 4)
  }
  else { print "there is no shape " shape >"/dev/stderr"; exit 2 }
}'
