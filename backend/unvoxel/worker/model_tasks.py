"""The add-on's Models section."""

from unvoxel.models import user_models
from unvoxel.worker.serving import Tasks, Values


def import_model(request: Values, arrays: Values) -> Values:
    return {"name": user_models.import_model(request["path"], request["name"]).stem}


def export_model(request: Values, arrays: Values) -> Values:
    return {"path": str(user_models.export_model(request["name"], request["path"], request["replace"]))}


def remove_model(request: Values, arrays: Values) -> Values:
    user_models.remove_model(request["name"])
    return {}


TASKS: Tasks = {task.__name__: task for task in (import_model, export_model, remove_model)}
