resources:
  pipelines:
    gateway:
      gateway_definition:
        connection_name: ${var.connection}
    machines:
      catalog: ${var.catalog}
      schema: plant
      ingestion_definition:
        ingestion_gateway_id: ${resources.pipelines.gateway.id}
        objects:
          - table:
              source_schema: dbo
              source_table: Presses
              destination_catalog: ${var.catalog}
              destination_schema: plant
              destination_table: machines
              table_configuration:
                include_columns: [serial, tonnes]
                row_filter: retired = false
          - schema:
              source_schema: quality
              destination_catalog: ${var.catalog}
              destination_schema: plant_quality
