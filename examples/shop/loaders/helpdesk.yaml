# A Sling replication, from the help desk's own database.
source: HELPDESK
target: SHOP

defaults:
  mode: full-refresh

streams:
  public.cases:
    object: helpdesk.tickets
    select: [id, requester_id as customer_id, goodwill_cents as refund_cents]
