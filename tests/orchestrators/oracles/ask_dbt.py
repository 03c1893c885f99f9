"""Write what `dbt ls` lists for each line of a file: python ask_dbt.py OUT SELECTIONS"""

import json
import shlex
import sys
from pathlib import Path

from dbt.cli.main import dbtRunner

manifest = dbtRunner().invoke(["parse", "--quiet", "--no-version-check"]).result
runner, listed = dbtRunner(manifest=manifest), {}
kinds = ["--resource-type", "model", "seed", "snapshot"]
for line in Path(sys.argv[2]).read_text().splitlines():
    found = runner.invoke(["ls", "--quiet", "--output", "name", *kinds, *shlex.split(line)])
    assert found.success, line
    listed[line] = sorted(found.result)
Path(sys.argv[1]).write_text(json.dumps(listed))
