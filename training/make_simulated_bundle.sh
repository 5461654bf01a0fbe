#!/usr/bin/env bash
# Trains the built-in `simulated` bundle again, in about eight minutes on one core.
set -euo pipefail
cd "$(dirname "$0")/.."
cabinscope=.venv/bin/cabinscope
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

"$cabinscope" simulate --drivers 16 -o "$work/data"
"$cabinscope" train "$work/data" --labels "$work/data/engagement.csv" -o "$work/engagement" \
  --no-shortcuts --model ds3d --width 8 --size 32 --frames 4 --epochs 10 --variation 0.4 \
  --face dash=0.3,0.05,0.7,0.55 --hands rear=0.2,0,0.85,0.7
"$cabinscope" train "$work/data" -o "$work/distraction" \
  --no-shortcuts --model videomae --width 64 --depth 2 --size 48 --frames 2 --epochs 70 --variation 0.2 --learning-rate 0.006
rm -rf core/cabinscope_core/bundles/simulated
"$cabinscope" bundle combine "$work/engagement" "$work/distraction" -o core/cabinscope_core/bundles/simulated
