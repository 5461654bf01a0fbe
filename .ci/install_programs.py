"""Installs programs from conda-forge: install_programs.py PREFIX NAME..."""

import sys
from pathlib import Path

from cabinscope.cluster import conda

conda.install(sys.argv[2:], Path(sys.argv[1]).absolute())
