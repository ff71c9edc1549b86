"""Reading what people type: YAML files, quantities with units, and errors that name the field."""
