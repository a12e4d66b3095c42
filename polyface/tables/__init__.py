"""Contingency tables, their levels, and everything that reads them from files and frames.

A file becomes rows (`sheets`, `workbooks`), the rows under its header become a frame (`headers`, `reading`), and
`tabulation` takes a frame to a `Table`. Each step either does what the file's author plainly meant, or stops with a
message that names the row or label and the option that settles it. No doubt outlives the reading.
"""
