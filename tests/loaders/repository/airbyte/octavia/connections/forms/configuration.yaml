definition_type: connection
resource_name: forms
source_configuration_path: sources/forms/configuration.yaml
destination_configuration_path: destinations/warehouse/configuration.yaml
configuration:
  status: active
  namespace_definition: source
  namespace_format: "${SOURCE_NAMESPACE}"
  prefix: ""
  sync_catalog:
    streams:
      - config:
          selected: true
        stream:
          name: responses
          json_schema:
            properties:
              id: {type: [integer, "null"]}
              Submitted At: {type: string, format: date-time}
      - config:
          selected: false
        stream:
          name: themes
