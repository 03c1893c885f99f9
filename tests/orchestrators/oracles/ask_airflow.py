"""Write what Airflow's DagBag makes of some folders: python ask_airflow.py OUT FOLDER..."""

import json
import sys
from pathlib import Path

try:
    from airflow.dag_processing.dagbag import DagBag
except ImportError:
    from airflow.models.dagbag import DagBag

out, *folders = sys.argv[1:]
upstream = {}
for folder in folders:
    sys.path.insert(0, folder)
    bag = DagBag(folder)
    assert not bag.import_errors, bag.import_errors
    for dag in bag.dags.values():
        upstream[dag.dag_id] = {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks}
Path(out).write_text(json.dumps(upstream))
