"""The table functions that are followed, by their names in M."""

from collections.abc import Callable

from ...sql.templates import ELEMENT
from . import entered, merges, tables
from .steps import Step

# The first argument of each is a table.
STEPS: dict[str, Callable[..., Step]] = {
    "Table.AddColumn": tables.add_column,
    "Table.AddIndexColumn": tables.add_index_column,
    "Table.AddJoinColumn": merges.nested_join,
    "Table.AddRankColumn": tables.add_rank_column,
    "Table.AggregateTableColumn": merges.aggregate_table_column,
    "Table.CombineColumns": tables.combine_columns,
    "Table.Distinct": tables.distinct,
    "Table.DuplicateColumn": tables.duplicate_column,
    "Table.ExpandListColumn": tables.of_each(ELEMENT),
    "Table.ExpandRecordColumn": merges.expand,
    "Table.ExpandTableColumn": merges.expand,
    "Table.FillDown": tables.of_each("FILL_DOWN"),
    "Table.FillUp": tables.of_each("FILL_UP"),
    "Table.FuzzyJoin": merges.join,
    "Table.FuzzyNestedJoin": merges.nested_join,
    "Table.Group": tables.group,
    "Table.Join": merges.join,
    "Table.NestedJoin": merges.nested_join,
    "Table.Pivot": tables.pivot,
    "Table.PrefixColumns": tables.prefix_columns,
    "Table.PromoteHeaders": tables.promote_headers,
    "Table.RemoveColumns": tables.remove_columns,
    "Table.RenameColumns": tables.rename_columns,
    "Table.ReorderColumns": tables.reorder_columns,
    "Table.ReplaceErrorValues": tables.replace_error_values,
    "Table.ReplaceValue": tables.replace_value,
    "Table.SelectColumns": tables.select_columns,
    "Table.SelectRows": tables.select_rows,
    "Table.Sort": tables.sort,
    "Table.SplitColumn": tables.split_column,
    "Table.TransformColumnNames": tables.transform_column_names,
    "Table.TransformColumnTypes": tables.transform_column_types,
    "Table.TransformColumns": tables.transform_columns,
    "Table.Unpivot": tables.unpivot,
    "Table.UnpivotOtherColumns": tables.unpivot_other_columns,
    **{
        f"Table.{name}": tables.keeping(f"Table_{name}")
        for name in (
            *("FirstN", "LastN", "MaxN", "MinN", "Skip", "Range", "AlternateRows", "RemoveRows"),
            *("RemoveFirstN", "RemoveLastN", "RemoveRowsWithErrors", "SelectRowsWithErrors"),
        )
    },
    **{
        f"Table.{name}": tables.buffer
        for name in ("Buffer", "StopFolding", "AddKey", "ReverseRows", "Repeat")
    },
}
MAKERS: dict[str, Callable[..., Step]] = {
    "#table": entered.entered,
    "Table.Combine": merges.combine,
    "Table.FromList": entered.from_list,
    "Table.FromRecords": entered.from_records,
    "Table.FromRows": entered.from_rows,
}
