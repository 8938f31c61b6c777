"""`python -m unvoxel.worker FOLDER`: does the add-on's jobs, other than training."""

import sys
from pathlib import Path

from unvoxel.worker.serving import Tasks, serve


def _tasks() -> Tasks:
    from unvoxel.worker import model_tasks, tasks

    return {**tasks.TASKS, **model_tasks.TASKS}


if __name__ == "__main__":
    serve(Path(sys.argv[1]), _tasks)
