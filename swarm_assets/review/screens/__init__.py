"""What each screen asks for. A function in `READS` or `WRITES` answers `/api/<its name>`."""
