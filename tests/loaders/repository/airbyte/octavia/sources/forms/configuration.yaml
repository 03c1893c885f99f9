resource_name: Forms
definition_type: source
definition_image: airbyte/source-typeform
configuration:
  token: hunter2-typeform
