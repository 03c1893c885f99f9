{
  "rules": [
    {"rule-type": "selection", "rule-id": "1", "rule-action": "include",
     "object-locator": {"schema-name": "${schema}", "table-name": "%"}},
    {"rule-type": "selection", "rule-id": "2", "rule-action": "exclude",
     "object-locator": {"schema-name": "${schema}", "table-name": "TMP%"}},
    {"rule-type": "transformation", "rule-id": "3", "rule-action": "rename", "rule-target": "schema",
     "object-locator": {"schema-name": "${schema}"}, "value": "fleet"},
    {"rule-type": "transformation", "rule-id": "4", "rule-action": "add-prefix", "rule-target": "table",
     "object-locator": {"schema-name": "${schema}", "table-name": "%"}, "value": "ora_"},
    {"rule-type": "transformation", "rule-id": "5", "rule-action": "replace-prefix", "rule-target": "column",
     "object-locator": {"schema-name": "%", "table-name": "VANS", "column-name": "V[_]%"},
     "old-value": "V_", "value": "van_"},
    {"rule-type": "transformation", "rule-id": "6", "rule-action": "rename", "rule-target": "column",
     "object-locator": {"schema-name": "%", "table-name": "VANS", "column-name": "REG"}, "value": "plate"},
    {"rule-type": "transformation", "rule-id": "7", "rule-action": "add-column", "rule-target": "column",
     "object-locator": {"schema-name": "%", "table-name": "VANS"},
     "value": "label", "expression": "$MAKE || ' ' || $MODEL"}
  ]
}
