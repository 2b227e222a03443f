// The entry point of the report.
