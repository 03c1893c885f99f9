connection: "shop"

include: "/views/*.view"
include: "/dashboards/*.dashboard"

explore: members {}
