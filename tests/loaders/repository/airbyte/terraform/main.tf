variable "dataset" {}
variable "prefix" { default = "unused_" }
variable "region" {}

locals {
  plain = ["Invoices", "plans"]
}

resource "airbyte_source_postgres" "billing" {
  name = "Billing"
  configuration = {
    host     = "db.example.com"
    database = "billing"
    password = "hunter2-postgres"
  }
}

data "airbyte_connector_configuration" "lake" {
  connector_name        = "destination-bigquery"
  configuration         = { project_id = "raw", dataset_id = var.dataset }
  configuration_secrets = { credentials_json = "hunter2-bigquery" }
}

resource "airbyte_destination" "lake" {
  name          = "Lake"
  definition_id = data.airbyte_connector_configuration.lake.definition_id
  configuration = data.airbyte_connector_configuration.lake.configuration_json
}

resource "airbyte_connection" "billing" {
  source_id      = airbyte_source_postgres.billing.source_id
  destination_id = airbyte_destination.lake.destination_id
  prefix         = var.prefix
  configurations = {
    streams = concat([for name in local.plain : { name = name, namespace = "public" }], [
      {
        name      = "accounts"
        namespace = "public"
        mappers = [
          {
            type = "field-renaming"
            mapper_configuration = {
              field_renaming = { original_field_name = "mail", new_field_name = "email" }
            }
          },
          {
            type = "hashing"
            mapper_configuration = {
              hashing = { target_field = "email", method = "SHA-256", field_name_suffix = "_hashed" }
            }
          },
          {
            type = "encryption"
            mapper_configuration = {
              encryption = {
                aes = { target_field = "iban", field_name_suffix = "_enc", key = "hunter2-aes" }
              }
            }
          },
          {
            type                 = "field-filtering"
            mapper_configuration = { field_filtering = { target_field = "notes" } }
          },
          {
            type = "row-filtering"
            mapper_configuration = {
              row_filtering = {
                conditions = jsonencode({
                  type       = "NOT"
                  conditions = [{ type = "EQUAL", fieldName = "state", comparisonValue = "test" }]
                })
              }
            }
          },
        ]
      },
    ])
  }
}

module "shop" {
  source   = "./connection"
  for_each = toset(["eu", "us"])
  from     = airbyte_source_postgres.billing.source_id
  to       = airbyte_destination.lake.destination_id
  area     = each.key
}

resource "airbyte_connection" "regional" {
  source_id      = airbyte_source_postgres.billing.source_id
  destination_id = airbyte_destination.lake.destination_id
  configurations = { streams = [{ name = "tax_${var.region}" }] }
}
