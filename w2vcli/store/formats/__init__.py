"""Other tools' vector files. Each family of formats has a file, which both reads and writes it."""
