sources:
  - name: crm
    schema: "{{ env_var('SHOP_CRM_SCHEMA', 'landing') }}"
    loader: fivetran
    tables:
      - name: customers
        identifier: contact
        columns:
          - {name: id, data_type: integer}
          - {name: full_name, data_type: varchar}
          - name: email
            data_type: varchar
            config:
              meta: {pii: true}
          - {name: is_test, data_type: boolean}
          - {name: joined_on, data_type: date}
