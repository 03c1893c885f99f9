version: 1
default_environment: dev
include_paths: [./plugins/*.yml]
environments:
  - name: dev
    env: {OWNER: sandbox, API_TOKEN: hunter2-env}
    config:
      plugins:
        loaders:
          - name: target-snowflake
            config: {default_target_schema: "${OWNER}_${MELTANO_EXTRACT__LOAD_SCHEMA}"}
  - name: prod
plugins:
  loaders:
    - name: target-snowflake
      config: {database: raw, password: hunter2-meltano}
    - name: target-hubspot
  mappers:
    - name: meltano-map-transformer
      mappings:
        - name: hide-mail
          config:
            stream_map_config: {seed: hunter2-seed}
            stream_maps:
              people:
                mail_hash: md5(config['seed'] + 'hunter2-salt' + email.lower())
                email: null
jobs:
  - name: nightly
    tasks:
      - tap-chat hide-mail target-snowflake
      - tap-snowflake target-hubspot
