view: keyed {
  extension: required
  dimension: id { primary_key: yes }
  dimension: label { sql: ${TABLE}.id ;; }
  dimension: code { sql: ${TABLE}.id ;; }
}

view: located {
  extension: required
  dimension: country {}
  dimension: label { sql: ${TABLE}.country ;; }
}

view: persons {
  extends: [keyed, located]
  sql_table_name: @{PEOPLE} ;;

  dimension: code { sql: ${EXTENDED} || ${TABLE}.email ;; }
  dimension: contact { sql: ${TABLE}.id ;; }
  dimension: age { sql: ${TABLE}.age + 1 ;; }
  dimension: is_staff { type: yesno }

  set: public { fields: [id, country] }
}
