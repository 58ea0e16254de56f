"""The file format of saved games."""
