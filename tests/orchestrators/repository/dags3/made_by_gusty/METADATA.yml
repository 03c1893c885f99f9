description: Tasks from files
leaf_tasks: [finish]
