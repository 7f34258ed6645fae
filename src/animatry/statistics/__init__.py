"""Tests, intervals and effect sizes for groups of independent values, such as runs or subjects."""
