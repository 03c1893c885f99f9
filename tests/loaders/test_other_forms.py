"""The less common ways to write each loader's configuration, and commands on top of them."""

import json
import subprocess

import pytest
from konstruct import Project
from support import write

RULES = {
    "rules": [
        {
            "rule-type": "selection",
            "rule-action": "include",
            "object-locator": {"schema-name": "till", "table-name": "sales"},
        }
    ]
}
OBJECTS = {
    "for_each": "${local.tables}",
    "content": {"table": {"source_table": "${objects.value}", "destination_schema": "gas"}},
}
IN_JSON = {
    "variable": {"system": {"default": "mains"}},
    "locals": [{"tables": ["meters"]}],
    "resource": {
        "//": "A comment",
        "databricks_pipeline": {
            "gas": {
                "ingestion_definition": {
                    "connection_name": "${var.system}_${local.region}",
                    "dynamic": {"objects": OBJECTS},
                }
            }
        },
        "fivetran_connector": {"crm": {"destination_schema": [{"name": "crm"}]}},
        "fivetran_connector_schema_config": {
            "crm": {
                "connector_id": "${fivetran_connector.crm.id}",
                "schemas": {"crm": {"tables": {"lead": {"columns": {"mail": {"hashed": True}}}}}},
            }
        },
    },
}
FILES = {
    "made/main.tf.json": json.dumps(IN_JSON, indent="\t"),
    "made/region.tf": 'locals { region = "eu" }\n',
    "PRICES.YAML": "source: SNOWFLAKE_A\ntarget: W\nstreams:\n  s.t:\n    object: raw.prices\n"
    "    select: ['to_number(amount, layout) as n']\n",
    "copy/.dlt/config.toml": '[sources.sql_database]\nschema = "hr"\ntable_names = ["staff"]\n'
    '[schema]\nnaming = "direct"\n',
    "copy/jobs/run.py": "import dlt\nfrom dlt.sources.sql_database import sql_database\n"
    "from dlt.destinations.adapters import bigquery_adapter\n"
    "staff = bigquery_adapter(sql_database().staff, partition='day')\n"
    "dlt.pipeline('people', dataset_name='copies').run(staff)\n",
    "stack.yaml": f"""
Resources:
  Tills:
    Type: AWS::DMS::ReplicationTask
    Properties:
      SourceEndpointArn: !Ref Source
      ReplicationTaskSettings: '{{"TargetMetadata": {{"TargetSchema": "landed"}}}}'
      TableMappings: '{json.dumps(RULES)}'
""",
    "infra/rules.tftpl": """{"rules": [
%{ for at, name in tables ~}
  {"rule-type": "selection", "object-locator": {"schema-name": "pond", "table-name": "${name}"},
   "rule-action": "%{ if name == "mud" }exclude%{ else }include%{ endif }"}
  %{~ if at < length(tables) - 1 },%{ endif }
%{ endfor ~}
]}""",
    "infra/tables.yaml": "tables: [pumps]\n",
    "infra/main.tf": """
variable "enabled" {}
variable "hidden" {
  default   = "hunter2"
  sensitive = true
}
locals { config = yamldecode(file("${path.module}/tables.yaml")) }

resource "databricks_pipeline" "water" {
  count = var.enabled ? 1 : 0
  ingestion_definition {
    connection_name = lower("WORKS")
    dynamic "objects" {
      for_each = concat(local.config.tables, [var.hidden])
      content {
        table {
          source_table       = objects.value
          destination_schema = try(local.config.schema, "water")
        }
      }
    }
  }
}

resource "aws_dms_replication_task" "pond" {
  table_mappings = templatefile("rules.tftpl", { tables = ["fish", "mud", "reeds"] })
}

resource "airbyte_source_stripe" "pay" {}
resource "airbyte_destination_postgres" "out" { configuration = { schema = "stripe" } }
resource "airbyte_connection" "all" {
  source_id      = airbyte_source_stripe.pay.source_id
  destination_id = airbyte_destination_postgres.out.destination_id
  prefix         = format("%s_", "st")
}

resource "fivetran_connection" "desk" {
  service = "zendesk"
  destination_schema { name = "desk" }
}
resource "fivetran_connector_schema_config" "desk" {
  connector_id = fivetran_connection.desk.id
  schemas_json = <<-JSON
    {"desk": {"tables": {"agent": {"columns": {"mail": {"hashed": true}}}}}}
  JSON
}
""",
    "assets.py": """
import dlt
from dagster_dlt import dlt_assets
from dagster_sling import SlingConnectionResource, sling_assets

SlingConnectionResource(name="WH", type="duckdb", schema="files", password="hunter2")
CONFIG = {"source": "LOCAL", "target": "WH", "streams": {"file://a/b.csv": {"object": "places"}}}

@sling_assets(replication_config=CONFIG)
def places(): ...

@dlt.source
def forge():
    @dlt.resource(selected=False)
    def repos():
        yield {"id": 1}

    @dlt.transformer
    def stars(repo):
        yield {"starredAt": repo["at"]}

    return repos, repos | stars.add_map(str)

@dlt_assets(dlt_source=forge(), dlt_pipeline=dlt.pipeline("forge", dataset_name="code"))
def code(): ...
""",
    "uses.sql": """
create view a as select n from landed.sales;
create view b as select n from water.pumps;
create view c as select n from stripe.st_charges;
create view d as select * from stripe.st_refunds;
create view e as select n from stripe.unprefixed;
create view f as select n from files.places;
create view g as select n from code.stars;
create view h as select n from gas.meters;
create view i as select n from copies.staff;
""",
}


@pytest.fixture(scope="module")
def built(load, tmp_path_factory):
    return load(write(tmp_path_factory.mktemp("forms"), FILES))


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("landed.sales", {"n": "dms:tills.till.sales.n"}),
        ("water.pumps", {"n": "lakeflow:works.pumps.n"}),
        ("stripe.st_charges", {"n": "airbyte:pay.charges.n"}),
        ("stripe.st_refunds", {"*": "airbyte:pay.refunds.*"}),
        ("stripe.unprefixed", {}),
        ("desk.agent", {"mail": "fivetran:desk.agent.mail"}),
        ("files.places", {"n": "sling:local.b.n"}),
        ("code.stars", {"n": "dlt:forge.stars.n"}),
        ("gas.meters", {"n": "lakeflow:mains_eu.meters.n"}),
        ("crm.lead", {"mail": "fivetran:crm.lead.mail"}),
        ("copies.staff", {"n": "dlt:people.hr.staff.n"}),
        # DuckDB has no such argument.
        ("raw.prices", {"n": "sling:snowflake_a.s.t.amount sling:snowflake_a.s.t.layout"}),
    ],
)
def test_columns(built, table, columns):
    assert built.columns(table) == columns


def test_the_directives_of_a_template_are_followed(built):
    assert built.tables("dms.pond") == {"pond.fish", "pond.reeds"}
    assert not built.reasons("infra/rules.tftpl")


def test_what_is_not_followed_is_said(built):
    assert built.tables("dlt.forge") == {"code.stars"}
    assert "`add_map` is not followed" in str(built.reasons("assets.py"))
    assert "the table water.{hidden} is not known" in str(built.reasons("infra/main.tf"))
    assert built.reasons("copy/.dlt/config.toml") == {
        (5, "tables and columns are named as by default, though `naming` is direct")
    }
    assert b"hunter2" not in built.outputs()


def test_diff_sees_a_loader_take_a_column_from_another_field(tmp_path):
    replication = "source: APP\ntarget: W\nstreams:\n  s.t: {{object: raw.t, select: [{} as a]}}\n"
    write(tmp_path, {"r.yaml": replication.format("old"), "v.sql": "select a from raw.t"})
    git = ["git", "-C", tmp_path, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        subprocess.run([*git, *command], check=True)
    write(tmp_path, {"r.yaml": replication.format("new")})
    changes = Project(tmp_path).diff("HEAD").changes
    assert ("raw.t", "raw.t.a", "changed") in {(c.relation, c.column, c.change) for c in changes}
