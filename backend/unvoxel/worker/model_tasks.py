"""The add-on's Models section."""

from unvoxel.networks import shelf
from unvoxel.worker.serving import Tasks, Values


def import_model(request: Values, arrays: Values) -> Values:
    return {"name": shelf.import_model(request["path"], request["name"]).stem}


def export_model(request: Values, arrays: Values) -> Values:
    return {"path": str(shelf.export_model(request["name"], request["path"], request["replace"]))}


def remove_model(request: Values, arrays: Values) -> Values:
    shelf.remove_model(request["name"])
    return {}


TASKS: Tasks = {task.__name__: task for task in (import_model, export_model, remove_model)}
