project_name: "store"

constant: SCHEMA { value: "sales" }
constant: PEOPLE { value: "@{SCHEMA}.people" }
