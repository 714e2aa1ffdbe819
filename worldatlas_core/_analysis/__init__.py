"""From finished runs to means, ranks and verdicts, and from those to tables.

`reading`, `means`, `benchmark` and `verdicts` compute, in that order. `tables` words their results
as `Table` records, and `formats` prints such a record.
"""
