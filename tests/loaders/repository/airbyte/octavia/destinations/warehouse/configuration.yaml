resource_name: Warehouse
definition_type: destination
definition_image: airbyte/destination-snowflake
configuration:
  database: RAW
  schema: FORMS
  password: ${SNOWFLAKE_PASSWORD}
