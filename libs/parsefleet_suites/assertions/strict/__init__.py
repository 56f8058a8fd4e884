"""How strict scoring reads text, tables and formulas, in either suite."""
