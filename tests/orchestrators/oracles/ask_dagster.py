"""Write Dagster's own graph of the module pipelines.definitions: python ask_dagster.py OUT"""

import json
import sys
from importlib import import_module
from pathlib import Path

from dagster import GraphDefinition

sys.path.insert(0, ".")
defs = import_module("pipelines.definitions").defs
repository, graph = defs.get_repository_def(), defs.resolve_asset_graph()
built = graph.materializable_asset_keys


def names(keys):
    return sorted(key.to_user_string() for key in keys if key in built)


def producers(node, output, prefix):
    """Return the op that gives `output` of `node`, which may be a graph."""
    if not isinstance(node.definition, GraphDefinition):
        return prefix + node.name
    inner = node.definition.get_output_mapping(output).maps_from
    child = node.definition.node_named(inner.node_name)
    return producers(child, inner.output_name, f"{prefix}{node.name}.")


def ops(definition, prefix, given):
    """Yield each op with the ops that feed it. `given` has those that feed each input."""
    for node in definition.nodes:
        fed = {name: [] for name in node.input_dict}
        structure = definition.dependency_structure
        for taken, outputs in structure.input_to_upstream_outputs_for_node(node.name).items():
            fed[taken.input_name] += [producers(o.node, o.output_name, prefix) for o in outputs]
        for mapping in definition.input_mappings:
            if mapping.maps_to.node_name == node.name:
                fed[mapping.maps_to.input_name] += given[mapping.graph_input_name]
        if isinstance(node.definition, GraphDefinition):
            yield from ops(node.definition, f"{prefix}{node.name}.", fed)
        else:
            yield prefix + node.name, sorted({op for feeders in fed.values() for op in feeders})


jobs = [job for job in repository.get_all_jobs() if not job.name.startswith("__")]
starters = [*repository.schedule_defs, *repository.sensor_defs]
answer = {
    "assets": {key.to_user_string(): names(graph.get(key).parent_keys) for key in built},
    "asset_jobs": {
        job.name: names(job.asset_layer.executable_asset_keys) for job in jobs if job.is_asset_job
    },
    "op_jobs": {job.name: dict(ops(job.graph, "", {})) for job in jobs if not job.is_asset_job},
    "crons": {schedule.job_name: schedule.cron_schedule for schedule in repository.schedule_defs},
    "starters": {
        starter.name: sorted(t.job_name for t in getattr(starter, "targets", None) or [starter])
        for starter in starters
    },
}
Path(sys.argv[1]).write_text(json.dumps(answer))
