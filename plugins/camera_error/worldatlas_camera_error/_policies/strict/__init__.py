"""Policies that mend the benchmark's defects. docs/strict-policies.md has their formulas."""
