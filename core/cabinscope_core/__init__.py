"""What every service shares: values, the bundle manifest, settings, errors, the bus and the database."""
