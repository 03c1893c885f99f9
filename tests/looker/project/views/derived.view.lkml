view: facts {
  derived_table: {
    sql:
      SELECT o.customer_id, SUM(o.amount) AS spend, MAX(p.age) AS age
      FROM ${purchases.SQL_TABLE_NAME} AS o
      JOIN ${persons.SQL_TABLE_NAME} AS p ON p.id = o.customer_id
      GROUP BY 1 ;;
    persist_for: "1 hour"
  }
  dimension: customer_id {}
  dimension: spend {}
}

view: ranks {
  derived_table: {
    sql: SELECT RANK() OVER (ORDER BY spend) AS place FROM ${facts.SQL_TABLE_NAME} ;;
  }
  dimension: place {}
}

view: history {
  sql_table_name:
    {% if history.amount._in_query %} sales.orders {% else %} sales.orders_archive {% endif %} ;;
  dimension: amount {}
}

view: by_country {
  derived_table: {
    explore_source: purchases {
      column: country { field: buyer.country }
      column: total {}
      derived_column: doubled { sql: total * 2 ;; }
      filters: [purchases.status: "paid"]
      expression_custom_filter: ${purchases.amount} > 0 ;;
    }
  }
  dimension: country {}
  dimension: doubled {}
}

view: stepped {
  derived_table: {
    create_process: {
      sql_step: CREATE TABLE ${SQL_TABLE_NAME} (who INT, paid INT) ;;
      sql_step: INSERT INTO ${SQL_TABLE_NAME} SELECT customer_id, amount FROM sales.orders ;;
      sql_step: INSERT INTO ${SQL_TABLE_NAME} (paid, who) SELECT amount, id FROM sales.orders_archive ;;
    }
  }
}
