view: +persons {
  dimension: contact { sql: UPPER(${TABLE}.country) ;; }
}
