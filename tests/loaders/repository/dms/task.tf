resource "aws_dms_endpoint" "from" {
  endpoint_type = "source"
  engine_name   = "oracle"
  database_name = "fleet"
  password      = "hunter2-oracle"
}

resource "aws_dms_endpoint" "to" {
  endpoint_type = "target"
  engine_name   = "redshift"
  database_name = "raw"
}

resource "aws_dms_replication_task" "fleet" {
  source_endpoint_arn = aws_dms_endpoint.from.endpoint_arn
  target_endpoint_arn = aws_dms_endpoint.to.endpoint_arn
  table_mappings      = templatefile("${path.module}/mappings.json.tpl", { schema = "OPS" })
}
