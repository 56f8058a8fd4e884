"""Reads a CSV file or an Excel workbook as cells, each with its address."""
