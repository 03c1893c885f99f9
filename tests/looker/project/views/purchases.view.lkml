view: purchases {
  sql_table_name: @{SCHEMA}.orders ;;

  parameter: slice {
    type: unquoted
    allowed_value: { value: "channel" }
    allowed_value: { value: "region" }
  }
  parameter: rate { type: number }
  filter: period { type: date }

  dimension: id {
    primary_key: yes
    sql: ${TABLE}."ID" ;;
  }
  dimension: customer_id {}
  dimension: status {}
  dimension: items {}
  dimension: amount { sql: ${TABLE}.amount * 100 ;; }
  dimension: tax { sql: 0 ;; }
  # A bare name is the table's column, even where a field has that name.
  dimension: gross { sql: ${amount} + tax -- not ${status}
    ;; }
  dimension: is_large {
    type: yesno
    sql: ${amount} > 500 ;;
  }
  dimension: size {
    case: {
      when: { sql: ${is_large} ;; label: "large" }
      else: "small"
    }
  }
  dimension: band {
    type: tier
    tiers: [0, 100]
    sql: ${amount} ;;
  }
  dimension: is_local { sql: ${buyer.country} = ${TABLE}.region ;; }
  dimension: sliced { sql: ${TABLE}.{% parameter slice %} ;; }
  dimension: converted { sql: ${TABLE}.tax * {% parameter rate %} ;; }
  dimension: in_period { sql: {% condition period %} ${placed_raw} {% endcondition %} ;; }
  dimension: shown {
    sql:
      {% if _user_attributes['team'] == 'finance' %} ${TABLE}.tax
      {% elsif slice._parameter_value == 'region' %} ${TABLE}.region
      {% else %} ${status}
      {% endif %} ;;
  }

  dimension_group: placed {
    type: time
    timeframes: [raw, date, month]
    sql: ${TABLE}.placed_at ;;
  }
  dimension_group: to_ship {
    type: duration
    intervals: [day]
    sql_start: ${placed_raw} ;;
    sql_end: ${TABLE}.shipped_at ;;
  }

  measure: count { type: count }
  measure: total {
    type: sum
    sql: ${amount} ;;
    description: "In cents."
    tags: ["finance"]
  }
  measure: paid {
    type: sum
    sql: ${amount} ;;
    filters: [status: "paid"]
  }
  measure: large_count {
    type: count
    filters: { field: is_large value: "yes" }
  }
  measure: paid_share {
    type: number
    sql: ${paid} / NULLIF(${total}, 0) ;;
  }
}

view: lines {
  dimension: sku { sql: ${TABLE}.value:sku ;; }
}
