"""`python -m unvoxel.worker FOLDER`: does the add-on's jobs, other than training."""

import sys
from pathlib import Path

from unvoxel.worker.serving import Tasks, serve


def _tasks() -> Tasks:
    from unvoxel.worker.tasks import TASKS

    return TASKS


if __name__ == "__main__":
    serve(Path(sys.argv[1]), _tasks)
