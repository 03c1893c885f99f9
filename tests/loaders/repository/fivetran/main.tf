resource "fivetran_group" "main" { name = "Main" }

resource "fivetran_destination" "main" {
  group_id = fivetran_group.main.id
  service  = "snowflake"
  config {
    database = "raw"
    password = "hunter2-snowflake"
  }
}

resource "fivetran_connector" "erp" {
  group_id = fivetran_group.main.id
  service  = "postgres"
  destination_schema { prefix = "erp" }
  config { password = "hunter2-erp" }
}

resource "fivetran_connector_schema_config" "erp" {
  connector_id           = fivetran_connector.erp.id
  schema_change_handling = "ALLOW_ALL"
  schemas = {
    "hr" = {
      tables = {
        "staff"    = { columns = { "ssn" = { hashed = true }, "salary" = { enabled = false } } }
        "sickness" = { enabled = false }
      }
    }
    "audit" = { enabled = false }
  }
}

resource "fivetran_connector" "ads" {
  group_id = fivetran_group.main.id
  service  = "google_ads"
  destination_schema { name = "ads" }
}

resource "fivetran_connector_schema_config" "ads" {
  connector_id           = fivetran_connector.ads.id
  schema_change_handling = "BLOCK_ALL"
  schema {
    name = "ads"
    dynamic "table" {
      for_each = ["CampaignStats"]
      content {
        name    = table.value
        enabled = "true"
        column {
          name    = "costMicros"
          enabled = "true"
        }
      }
    }
  }
}

resource "fivetran_connector" "budget" {
  group_id = fivetran_group.main.id
  service  = "google_sheets"
  destination_schema {
    name  = "sheets"
    table = "budget"
  }
}
