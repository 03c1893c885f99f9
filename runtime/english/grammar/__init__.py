"""The grammar: one table of rules, kept by subject. The first rule that fits a node words it."""

from . import aggregates, dates, logic, nested, numbers, text

# Dates and text come before numbers, since they word some uses of plus, minus and times.
GRAMMAR = (
    *dates.RULES,
    *text.RULES,
    *numbers.RULES,
    *logic.RULES,
    *aggregates.RULES,
    *nested.RULES,
)
