"""Files, locks, threads, signals and limits. What differs between operating systems is here."""
