"""The process that looks at every station once an interval, and tells the writer what it heard."""
