"""Lets `python -m unvoxel` stand in for the `unvoxel` command."""

from unvoxel.cli import main

raise SystemExit(main())
