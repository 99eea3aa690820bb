#!/bin/sh
# Fuzzes the model loader under the address and undefined-behaviour sanitizers.
# Needs clang and an installed Hornbeam. FUZZ_SECONDS sets the length; arguments go to libFuzzer.
set -eu
cd "$(dirname "$0")/../.."
work=build/fuzz
mkdir -p "$work/corpus"

clang++ -std=c++17 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -Icpp -Icpp/include tests/fuzz/fuzz_model_file.cpp cpp/score/unpack.cpp -o "$work/fuzz_model_file"
PYTHONPATH="tests${PYTHONPATH:+:$PYTHONPATH}" python tests/fuzz/write_seeds.py "$work/corpus"
"$work/fuzz_model_file" -max_total_time="${FUZZ_SECONDS:-60}" -timeout=10 \
  -artifact_prefix="$work/" "$@" "$work/corpus"
