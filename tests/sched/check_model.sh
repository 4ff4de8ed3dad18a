#!/usr/bin/env bash
# usage: check_model.sh holds|fails MODEL [-DNAME...]
# Searches every state of a Spin model. `fails` expects it to break an assertion.
set -euo pipefail
expected=$1
model=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$model")"/*.pml "$scratch"
cd "$scratch"

spin "${@:3}" -a "$(basename "$model")"
cc -O1 -w -DSAFETY -o pan pan.c
./pan -m100000 -w22 | tee report

if [[ $expected == fails ]]; then
  grep -q 'assertion violated' report
else
  grep -q 'errors: 0' report && ! grep -q -e 'Search not completed' -e 'depth too small' report
fi
