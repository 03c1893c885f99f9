sources:
  - name: helpdesk
    tables:
      - name: tickets
