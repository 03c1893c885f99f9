sources:
  - name: crm
    tables:
      - name: users
        columns:
          - {name: id, data_type: int64}
          - {name: country, data_type: string}
          - name: email
            data_type: string
            tags: [pii]
          - name: phone
            data_type: string
            meta: {contains_pii: true}
          - name: nickname
            data_type: string
            meta: {contains_pii: false}

exposures:
  - name: newsletter  # error: newsletter, as contacts.email
    type: application
    owner: {name: Marketing}
    depends_on: ["ref('contacts')"]
