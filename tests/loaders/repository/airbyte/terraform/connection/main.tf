variable "from" {}
variable "to" {}
variable "area" {}

resource "airbyte_connection" "this" {
  source_id            = var.from
  destination_id       = var.to
  namespace_definition = "custom_format"
  namespace_format     = "$${SOURCE_NAMESPACE}_${var.area}"
  configurations       = { streams = [{ name = "carts", namespace = "shop" }] }
}
