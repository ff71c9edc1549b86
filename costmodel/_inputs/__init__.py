"""What users type and save: YAML, quantities, limits, and the errors that they are told about."""
