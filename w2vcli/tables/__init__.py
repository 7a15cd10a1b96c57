"""The one reader of tables, for corpora, evaluation files and vectors.

layout.py     a table's first rows show its separator, its header and what its columns hold
delimited.py  its lines become rows
values.py     numbers and dates in any usual form, to sort or compare by
workbooks.py  Excel's sheets, as delimited text
database.py   the connection to DuckDB, which reads Parquet, sorts events and applies --where
"""
