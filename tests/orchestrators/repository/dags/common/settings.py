from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Final

import yaml

SCHEMA: Final[str] = "mart"
REGIONS = yaml.safe_load((Path(__file__).parent / "regions.yml").read_text())


class Layer(StrEnum):
    BRONZE = "bronze"
    SILVER = "silver"


@dataclass
class Step:
    name: str
    after: list[str] = field(default_factory=list)

    @property
    def task_id(self):
        return f"load_{self.name}"
