connection: "warehouse"

include: "/views/*.view"
include: "late.layer.lkml"
include: "early.layer.lkml"

explore: purchases {
  sql_always_where: ${status} <> 'test' AND purchases.region IS NOT NULL ;;

  join: facts {
    sql_on: ${facts.customer_id} = ${buyer.id} ;;
    relationship: one_to_one
    fields: [spend]
  }

  join: buyer {
    from: persons
    type: inner
    foreign_key: purchases.customer_id
    fields: [public*]
  }

  join: lines {
    sql: , LATERAL FLATTEN(input => ${purchases.items}) AS lines ;;
    relationship: one_to_many
  }
}

explore: staff_purchases {
  extends: [purchases]
  view_name: purchases
  sql_always_where: ${EXTENDED} AND ${buyer.is_staff} ;;
}
