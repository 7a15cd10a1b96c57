"""Tables: CSV and its kin, Parquet, and the sessions in a log of events."""
