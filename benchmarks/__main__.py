"""The headline races, in one run: ``python -m benchmarks [WORKLOAD...]``."""

import sys

from benchmarks import fitting, memory, scoring, trees, workloads

if __name__ == "__main__":
    for race in (fitting, scoring, trees, memory):
        race.main(sys.argv[1:] or workloads.NAMES)
