"""A seeded run of kills, full queues and restarts, with generated trips going through the cluster all the while."""

import argparse
import json
import tempfile
from pathlib import Path

from tests.support.faults import fault_run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(fault_run(Path(folder), **vars(parser.parse_args()))))
