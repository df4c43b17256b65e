#!/usr/bin/env bash
# Builds, lints and tests the three.js plug-in and the viewer page. Needs build/release/texkiln and Node.js 26.
set -euo pipefail
cd "$(dirname "$0")"
../install-packages.sh
npm ci --no-audit --no-fund
npm run lint
npm test
