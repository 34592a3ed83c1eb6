"""The process that probes every station once an interval, and sends the results to the writer."""
