view: members {
  sql_table_name: @{SCHEMA}.customer_tiers ;;

  dimension: member_id {
    primary_key: yes
    sql: ${TABLE}.customer_id ;;
  }

  dimension: level {
    sql: ${TABLE}.tier ;;
  }

  measure: gold_members {
    type: count
    filters: [level: "gold"]
  }

  measure: total_refunded {
    description: "What support has paid back."
    type: sum
    sql: ${TABLE}.refunded ;;
  }
}
