# The model includes this file last, so it wins.
view: +persons {
  dimension: contact { sql: LOWER(${TABLE}.email) ;; }
  dimension: age { hidden: yes }
}
