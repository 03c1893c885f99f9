"""Tests the lineage against data: perturbs each input column, and sees which outputs move."""
