"""A partial evaluator over Python's `ast`. It imports and runs nothing of the repository.

What the repository does not determine is an `Unknown`. A `Library` gives meaning to the calls of
one outside package, such as Airflow.
"""
